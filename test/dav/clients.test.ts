import { chmodSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { JournalClient } from "../../src/client/journal-client.js";
import { asRoot, waitUntil } from "../support/mount.js";
import { type Served, startServed } from "../support/server-process.js";
import { append, entriesOf, journalWith, linesOf } from "../support/store.js";
import { line } from "./dav-client.js";

const slowMs = 120_000;
const sudo = asRoot.join(" ");
let served: Served;
let client: JournalClient;

beforeAll(async () => {
  served = await startServed();
  client = new JournalClient({ server: served.server.url, token: served.clientEnv.JOURNAL_TOKEN });
}, slowMs);
afterAll(() => served.stop());

/** `note TEXT` prints an entry. */
async function sh(script: string) {
  const env = {
    ...served.clientEnv,
    RCLONE_CONFIG: "/dev/null",
    RCLONE_WEBDAV_URL: `${served.server.url}/dav/`,
    RCLONE_WEBDAV_BEARER_TOKEN: served.clientEnv.JOURNAL_TOKEN,
  };
  const prelude = `set -eo pipefail; note() { echo '{"type":"note","text":"'$1'"}'; }`;
  const { code, stdout, stderr } = await served.sh(`${prelude}\n${script}`, { env, timeoutMs: slowMs });
  expect(code, stderr).toBe(0);
  return stdout;
}

async function textsIn(id: string) {
  return (await entriesOf(client, id)).map(({ type, summary }) => summary?.text ?? summary?.message ?? type);
}

const untilStored = (id: string, count: number) =>
  waitUntil(async () => (await client.getHead(id)).seq >= count, slowMs / 2);

/** Gives the mount's folder, and a function that unmounts it, which waits for the uploads. */
async function mountDavfs(uploadDelaySeconds: number) {
  // The daemon runs as a user of its own, who must reach the cache.
  const scratch = mkdtempSync(join(tmpdir(), "journalfs-davfs-"));
  const [dir, conf] = [join(scratch, "mnt"), join(scratch, "conf")];
  chmodSync(scratch, 0o777);
  mkdirSync(dir);
  writeFileSync(conf, `delay_upload ${uploadDelaySeconds}\nbuf_size 64\ncache_dir ${scratch}\n`);
  const unmount = () => sh(`if grep -q ' ${dir} ' /proc/mounts; then ${sudo} umount ${dir}; fi`);
  onTestFinished(async () => {
    await unmount();
    await sh(`${sudo} rm -rf --one-file-system ${scratch}`);
  }, slowMs);
  const options = `conf=${conf},username=any,uid=${userInfo().uid}`;
  const mount = `env -u http_proxy -u all_proxy mount -t davfs -o ${options} $JOURNAL_SERVER/dav/ ${dir}`;
  await sh(`echo $JOURNAL_TOKEN | ${sudo} ${mount}`);
  return { dir, unmount };
}

test(
  "davfs2 stores each echo once: within its upload delay, after it, and beside another writer",
  async () => {
    const id = await journalWith(client, line("first"));
    const { dir, unmount } = await mountDavfs(3);
    // The listing comes when the folder's cache has expired, and the upload is still delayed.
    await sh(`cd ${dir}/${id}; note same >> entries; note same >> entries`);
    await append(client, id, line("rival"));
    expect(await sh(`sleep 2.1; ls ${dir}/${id}`)).toContain("genesis");
    await untilStored(id, 4);
    await sh(`note same >> ${dir}/${id}/entries`);
    await untilStored(id, 5);
    expect(await sh(`ls ${dir}/lost+found`)).toBe("");
    await unmount();
    expect((await textsIn(id)).sort()).toEqual(["first", "rival", "same", "same", "same"]);
  },
  slowMs,
);

test(
  "davfs2 without a delay appends from its cache and after that expires, and cannot overwrite",
  async () => {
    const id = await journalWith(client, line("first"));
    const { dir, unmount } = await mountDavfs(0);
    await sh(`
    cd ${dir}/${id}
    writes() { note same >> entries; echo tick >> ingest/log; }
    writes; writes; sleep 2.1; writes
    echo 'label a=b' >> ctl; echo 'unlabel a=b' >> ctl; echo seal >> ctl
    note overwritten > entries || true
    mkdir ../made; note one >> ../made/entries; note two >> ../made/entries`);
    await unmount();
    const written = ["same", "tick", "same", "tick", "same", "tick"];
    expect(await textsIn(id)).toEqual(["first", ...written, "journal.control.label", "journal.control.label"]);
    expect(await textsIn("made")).toEqual(["one", "two"]);
  },
  slowMs,
);

test(
  "two davfs2 mounts with one token each get the same text stored",
  async () => {
    const id = await journalWith(client, line("first"));
    const mounts = [await mountDavfs(2), await mountDavfs(2)];
    const folders = mounts.map(({ dir }) => `${dir}/${id}`).join(" ");
    await sh(`for folder in ${folders}; do note same >> $folder/entries; echo tick >> $folder/ingest/log; done`);
    for (const { unmount } of mounts) await unmount();
    expect((await textsIn(id)).sort()).toEqual(["first", "same", "same", "tick", "tick"]);
  },
  slowMs,
);

test(
  "rclone makes a journal, appends, reads a range and copies the whole folder",
  async () => {
    const part = await sh(`
    upload() { rclone copyto --ignore-size --ignore-times $1 :webdav:by-rclone/$2; }
    rclone mkdir :webdav:by-rclone
    note one > file; upload file entries
    note two >> file; upload file entries
    rclone cat :webdav:by-rclone/entries > file; note two >> file; upload file entries
    echo started > app.log; upload app.log ingest/log
    echo stopped >> app.log; upload app.log ingest/log
    rclone copy :webdav:by-rclone copy
    rclone cat --offset 2 --count 5 :webdav:by-rclone/entries`);
    expect(part).toBe("actor");
    expect(await textsIn("by-rclone")).toEqual(["one", "two", "two", "started", "stopped"]);
    expect(await sh("cat copy/entries")).toBe(`${(await linesOf(client, "by-rclone")).join("\n")}\n`);
  },
  slowMs,
);

test(
  "rclone's retries, when it finds another size than it uploaded, add nothing",
  async () => {
    const id = await journalWith(client);
    const log = await sh(`note once > single; rclone copyto --retries 3 single :webdav:${id}/entries 2>&1 || true`);
    expect(log).toContain("sizes differ");
    expect(await textsIn(id)).toEqual(["once"]);
  },
  slowMs,
);
