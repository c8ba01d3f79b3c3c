import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { JournalClient } from "../../src/index.js";
import { type Mount, startMount, type Workspace } from "../../test/support/mount.js";
import { startProxy } from "../../test/support/proxy.js";
import { type Served, startServed } from "../../test/support/server-process.js";
import { type MariaDb, startMariaDb } from "../mariadb.js";
import { KeepAliveLoad } from "./keep-alive-load.js";

export type DatabaseName = "SQLite" | "MariaDB";

/** One store, with a way in through each interface. */
export interface Rig {
  served: Served;
  client: JournalClient;
  load: KeepAliveLoad;
  /** Where the command line reaches the server. */
  clientEnv: Served["clientEnv"];
  /** Each starts at its first use. */
  mount(kind: "direct" | "remote"): Promise<Mount>;
  /** Gives the file's path. It is flushed, or a daemon's first commit could wait for its bytes. */
  inputFile(text: string): Promise<string>;
  stop(): Promise<void>;
}

let mariaDb: Promise<MariaDb> | undefined;

export async function stopMariaDb(): Promise<void> {
  await (await mariaDb)?.stop();
  mariaDb = undefined;
}

export async function startRig(database: DatabaseName, delayMs = 0): Promise<Rig> {
  if (database === "MariaDB") mariaDb ??= startMariaDb();
  const env: Record<string, string> =
    database === "MariaDB" ? { JOURNAL_DB: await (await (mariaDb as Promise<MariaDb>)).newDatabase() } : {};
  const served = await startServed(env);
  const proxy = delayMs > 0 ? Object.assign(await startProxy(served.server.url), { delayMs }) : undefined;
  const clientEnv = { ...served.clientEnv, JOURNAL_SERVER: proxy?.url ?? served.server.url };
  const { JOURNAL_SERVER: server, JOURNAL_TOKEN: token } = clientEnv;
  const mounts: { direct?: Mount; remote?: Mount } = {};
  return {
    served,
    clientEnv,
    client: new JournalClient({ server, token }),
    load: new KeepAliveLoad(server, token),
    async mount(kind) {
      mounts[kind] ??= await startMount(kind === "direct" ? { home: served.home, env } : { env: clientEnv });
      return mounts[kind];
    },
    async inputFile(text) {
      const path = join(served.home, "input");
      await writeFile(path, text, { flush: true });
      return path;
    },
    async stop() {
      for (const mount of Object.values(mounts)) await mount.stop();
      proxy?.stop();
      await served.stop();
    },
  };
}

/** Gives the script's output, and fails if any of its commands does. */
export async function mustRun(place: Workspace, script: string, env: Record<string, string> = {}): Promise<string> {
  const { code, stdout, stderr } = await place.sh(`set -eo pipefail\n${script}`, { env, timeoutMs: 600_000 });
  assert.equal(code, 0, `${script}\n${stderr}`);
  return stdout;
}

export async function checkStored({ client }: Rig, journalId: string, count: number): Promise<void> {
  const verdict = await client.verify(journalId);
  assert.deepEqual([verdict.ok, verdict.projection_ok, verdict.entries], [true, true, count]);
}

export function peakBytesOf(pid: number): number {
  return Number(/VmHWM:\s*(\d+) kB/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 1024;
}
