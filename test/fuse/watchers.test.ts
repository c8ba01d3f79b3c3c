import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { watch } from "chokidar";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { childrenOf, isAlive } from "../../src/runner/child/process-tree.js";
import { type Mount, startMount, waitUntil } from "../support/mount.js";
import { holdWriteLock } from "../support/stalls.js";
import { journalShell } from "./scripts.js";

let mount: Mount;
const inJournal = journalShell(() => mount);

beforeAll(async () => {
  mount = await startMount();
});
afterAll(() => mount.stop());

/** Starts inotifywait, and gives a function that counts the events on a file so far. */
async function startWatcher(path: string, { event = "modify", name = "" } = {}): Promise<() => number> {
  const watcher = spawn("inotifywait", ["--monitor", "--event", event, "--format", "%f", path]);
  onTestFinished(() => void watcher.kill());
  let [printed, said] = ["", ""];
  watcher.stdout.on("data", (bytes) => (printed += bytes));
  watcher.stderr.on("data", (bytes) => (said += bytes));
  await waitUntil(() => said.includes("Watches established"));
  return () =>
    printed
      .split("\n")
      .slice(0, -1)
      .filter((line) => line === name).length;
}

const ways = {
  echo: `echo '{"type":"t"}' >> $J/$ID/entries`,
  ingest: `echo '{"hook_event_name":"Stop","session_id":"s"}' >> $J/$ID/ingest/claude-hook`,
  command: `echo '{"type":"t"}' | JOURNAL_MOUNT=$J journal append $ID`,
  label: `echo "label n=$RANDOM$RANDOM" > $J/$ID/ctl`,
};

test.each(Object.entries(ways))(
  "each append by %s reaches every watcher of the files and the folder",
  async (id, script) => {
    await inJournal("true", id);
    const folder = `${mount.dir}/${id}`;
    const watchers = [
      await startWatcher(`${folder}/entries`),
      await startWatcher(`${folder}/entries`, { event: "close_write" }),
      await startWatcher(`${folder}/head`),
      await startWatcher(folder, { name: "entries" }),
    ];
    for (let turn = 0; turn < 3; turn++) {
      await sleep(50);
      const before = watchers.map((count) => count());
      expect((await mount.sh(script, { env: { ID: id } })).code).toBe(0);
      await waitUntil(() => watchers.every((count, index) => count() > before[index]));
    }
    expect((await mount.sh(`wc -l < ${folder}/entries`)).stdout).toBe("3\n");
  },
);

test("a watcher of the folder alone learns of an entry that came through another file", async () => {
  await inJournal("true", "folder");
  const count = await startWatcher(`${mount.dir}/folder`, { name: "entries" });
  await mount.sh(ways.ingest, { env: { ID: "folder" } });
  await waitUntil(() => count() > 0);
});

test("a watcher of the folder learns of a close's seal, and of no command that changes nothing", async () => {
  await inJournal("echo 'label a=b' > ctl; echo seal > ctl; sleep 1", "same");
  const entries = await startWatcher(`${mount.dir}/same`, { name: "entries" });
  const seals = await startWatcher(`${mount.dir}/same`, { name: "seals" });
  await mount.sh("echo 'label a=b' > $J/same/ctl; echo seal > $J/same/ctl; sleep 0.2");
  expect([entries(), seals()]).toEqual([0, 0]);
  await mount.sh("echo close > $J/same/ctl");
  await waitUntil(() => entries() > 0 && seals() > 0);
});

test("a watcher of the folder learns of the entry of a writer that was killed while it waited", async () => {
  await inJournal("true", "killed");
  const count = await startWatcher(`${mount.dir}/killed`, { name: "entries" });
  const unlock = holdWriteLock(mount.home);
  await mount.sh(`timeout -s KILL 1 bash -c "$WRITE"`, { env: { ID: "killed", WRITE: ways.echo } }).finally(unlock);
  await waitUntil(() => count() > 0);
});

test("reads, refusals and other journals' entries wake no watcher, and a close does", async () => {
  await inJournal("true", "quiet");
  const [entries, seals] = [
    await startWatcher(`${mount.dir}/quiet/entries`),
    await startWatcher(`${mount.dir}/quiet/seals`),
  ];
  await inJournal(
    `echo '{"type":"t"}' >> entries; cat ../quiet/entries; ls -l ../quiet; ! echo oops 2> /dev/null >> ../quiet/entries`,
  );
  await sleep(200);
  expect([entries(), seals()]).toEqual([0, 0]);
  await mount.sh("echo close > $J/quiet/ctl");
  await waitUntil(() => entries() > 0 && seals() > 0);
});

test("a program that reads at each event of fs.watch ends up with all that 16 older descriptors wrote", async () => {
  await inJournal("true", "busy");
  const path = `${mount.dir}/busy/entries`;
  const writers = await Promise.all(Array.from({ length: 16 }, () => open(path, "a")));
  onTestFinished(async () => void (await Promise.all(writers.map((writer) => writer.close()))));
  const script = `fs.watch(process.argv[1], () => {
    if (fs.readFileSync(process.argv[1], "utf8").split("\\n").length === 801) process.exit(0);
  }); console.log("watching")`;
  const reader = spawn(process.execPath, ["-e", script, path]);
  onTestFinished(() => void reader.kill());
  const exited = once(reader, "exit");
  await once(reader.stdout, "data");
  for (let turn = 0; turn < 50; turn++) await Promise.all(writers.map((writer) => writer.write('{"type":"t"}\n')));
  expect(await exited).toEqual([0, null]);
});

test("chokidar reports a change, with the new size", async () => {
  await inJournal("true", "chokidar");
  const watcher = watch(`${mount.dir}/chokidar/entries`, { alwaysStat: true });
  onTestFinished(() => watcher.close());
  await once(watcher, "ready");
  const changed = once(watcher, "change");
  const { stdout } = await mount.sh(`${ways.echo}; wc -c < $J/$ID/entries`, { env: { ID: "chokidar" } });
  expect((await changed)[1].size).toBe(Number(stdout));
});

test("the process that wakes watchers starts when needed, is replaced if it dies, and ends with the daemon", async () => {
  const own = await startMount();
  onTestFinished(() => own.stop());
  const append = () => own.sh(ways.echo, { env: { ID: "j" } });
  await own.sh("mkdir $J/j");
  await append();
  await sleep(100);
  expect(childrenOf(own.pid)).toEqual([]);

  const count = await startWatcher(`${own.dir}/j/entries`);
  await append();
  await waitUntil(() => count() === 1);
  const [first] = childrenOf(own.pid);
  process.kill(first, "SIGKILL");
  await waitUntil(() => !existsSync(`/proc/${first}`));
  await sleep(100);
  await append();
  await waitUntil(() => count() === 2);

  const [second] = childrenOf(own.pid);
  await own.kill("SIGKILL");
  await waitUntil(() => !isAlive(second));
});
