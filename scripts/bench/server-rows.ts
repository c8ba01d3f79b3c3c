import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { followLines, JournalClient, JournalWriter } from "../../src/index.js";
import { newId } from "../../src/journal/ids.js";
import { startMount } from "../../test/support/mount.js";
import { startServed } from "../../test/support/server-process.js";
import { startMariaDb } from "../mariadb.js";
import { KeepAliveLoad } from "./keep-alive-load.js";
import { type Row, secondsOf, type Workload } from "./row.js";
import { lineBytes, sampleLine, sampleLines } from "./sample-entry.js";

interface Rig {
  client: JournalClient;
  load: KeepAliveLoad;
  /** Runs bash with the server, or a remote mount at $J, in reach. */
  shell(script: string): Promise<unknown>;
  /** A file of the next `count` lines. */
  inputFile(count: number): Promise<string>;
  nextLines(count: number): string;
}

/** Prepares, outside the timing, and gives the work to time. */
type Job = (rig: Rig, journalIds: string[], count: number) => Promise<() => Promise<unknown>>;

interface Plan {
  write?: Job;
  journals?: number;
  /** Timed on one journal of `stored` entries. */
  read?: Job;
  stored?: number;
  mounted?: boolean;
}

const posting =
  (writers: number, perRequest: number): Job =>
  async ({ load, nextLines }, ids, count) => {
    const requestsOf = (writer: number): Buffer[] =>
      Array.from({ length: count / writers / perRequest }, () =>
        load.request(
          "POST",
          `/v1/journals/${ids[writer % ids.length]}/entries`,
          nextLines(perRequest),
          `idempotency-key: ${newId("app")}`,
        ),
      );
    const scripts = Array.from({ length: writers }, (_, writer) => requestsOf(writer));
    return () => Promise.all(scripts.map((requests) => load.sendInTurn(requests)));
  };

const finding =
  (query: string): Job =>
  async ({ load, client }, _ids, count) => {
    assert.equal((await client.search(Object.fromEntries(new URLSearchParams(query)))).matches.length, 100);
    return () => load.sendInTurn(Array(count).fill(load.request("GET", `/v1/journal-entries?${query}`)));
  };

const reading: Job = async ({ load }, [id], count) => {
  const pages = Array.from({ length: count / 1000 }, (_, page) =>
    load.request("GET", `/v1/journals/${id}/entries?after_seq=${page * 1000}&limit=1000`),
  );
  return () => load.sendInTurn(pages);
};

const inShell =
  (script: string): Job =>
  async ({ shell, inputFile }, [id], count) => {
    const input = script.includes("$IN") ? await inputFile(count) : "";
    return () => shell(`IN=${input} ID=${id}; ${script}`);
  };

const withWriter =
  (awaitsEach: boolean): Job =>
  async ({ client }, [id], count) => {
    const entries = Array.from({ length: count }, (_, n) => JSON.parse(sampleLine(n)));
    return async () => {
      const writer = new JournalWriter(client);
      for (const entry of entries) {
        const appended = writer.append(id as string, entry);
        if (awaitsEach) await appended;
      }
      await writer.flush();
    };
  };

const verifying: Job =
  async ({ client }, [id]) =>
  async () =>
    assert.ok((await client.verify(id as string)).projection_ok);
const following: Job =
  async ({ client }, [id]) =>
  async () => {
    for await (const lines of followLines(client, id as string)) assert.ok(lines.length > 0);
  };

type Target = Pick<Row, "yardstick" | "target" | "drive9">;
// drive9's figures are ratios to the yardsticks of the machine that they were measured on.
const single: Target = { yardstick: "R1", target: 0.15, drive9: 600 / 12_000 };
const bulk: Target = { yardstick: "Rbulk", target: 0.06, drive9: 3740 / 330_000 };
const read: Target = { yardstick: "H", target: 0.33, drive9: 91_000 / 840_000 };

const table: [name: string, work: string, Target, entries: number, Plan][] = [
  ["http-write", "one entry a request, one writer", single, 3000, { write: posting(1, 1) }],
  [
    "http-16-writers",
    "16 writers, one journal",
    { yardstick: "R16", target: 0.085, drive9: 755 / 70_000 },
    9600,
    { write: posting(16, 1) },
  ],
  [
    "http-16-journals",
    "16 writers, 16 journals",
    { yardstick: "R16", target: 0.065, drive9: 1460 / 70_000 },
    9600,
    { write: posting(16, 1), journals: 16 },
  ],
  ["http-bulk", "500 entries a request", bulk, 30_000, { write: posting(1, 500) }],
  ["http-read", "pages of 1,000", read, 60_000, { read: reading }],
  [
    "http-verify",
    "verify, chain and projections",
    { yardstick: "H", target: 0.09, drive9: 24_000 / 840_000 },
    60_000,
    { read: verifying },
  ],
  [
    "http-find-subject",
    "find 100 by subject, among 60,000",
    { yardstick: "ms", target: 1 / 2, drive9: 1 / 75 },
    1200,
    { read: finding("subject=file:src/m7.ts"), stored: 60_000 },
  ],
  [
    "http-find-type",
    "find 100 by type and status, among 60,000",
    { yardstick: "ms", target: 1, drive9: 1 / 2.1 },
    1200,
    { read: finding("type=tool.call.completed&status=error"), stored: 60_000 },
  ],
  ["sdk-write", "JournalWriter, awaiting each entry", single, 3000, { write: withWriter(true) }],
  ["sdk-bulk", "JournalWriter, then flush", bulk, 30_000, { write: withWriter(false) }],
  ["sdk-read", "followLines", read, 60_000, { read: following }],
  [
    "cli-bulk",
    "journal append < big.jsonl, start-up included",
    bulk,
    60_000,
    { write: inShell("journal append $ID < $IN") },
  ],
  ["cli-read", "journal cat, start-up included", read, 200_000, { read: inShell("journal cat $ID > /dev/null") }],
  [
    "remote-write",
    "remote mount, one line a write",
    single,
    3000,
    {
      mounted: true,
      write: inShell(`dd if=$IN of=$J/$ID/entries bs=${lineBytes} oflag=append conv=notrunc status=none`),
    },
  ],
  [
    "remote-bulk",
    "remote mount, cat big.jsonl >> entries",
    bulk,
    30_000,
    { mounted: true, write: inShell("cat $IN >> $J/$ID/entries") },
  ],
  [
    "remote-read",
    "remote mount, cat entries",
    read,
    60_000,
    { mounted: true, read: inShell("cat $J/$ID/entries > /dev/null") },
  ],
];

export const serverRows: Row[] = table.map(([name, work, target, entries, plan]) => ({
  name,
  work,
  ...target,
  entries,
  start: (count) => startOnMariaDb(count, plan),
}));

async function startOnMariaDb(count: number, plan: Plan): Promise<Workload> {
  const mariaDb = await startMariaDb();
  const served = await startServed({ JOURNAL_DB: await mariaDb.newDatabase() });
  const { JOURNAL_SERVER: server, JOURNAL_TOKEN: token } = served.clientEnv;
  const mount = plan.mounted ? await startMount({ env: served.clientEnv }) : undefined;
  const client = new JournalClient({ server, token });
  let linesMade = 0;
  const rig: Rig = {
    client,
    load: new KeepAliveLoad(server, token),
    async shell(script) {
      const { code, stderr } = await (mount ?? served).sh(script, { env: served.clientEnv, timeoutMs: 600_000 });
      assert.equal(code, 0, stderr);
    },
    nextLines(lines) {
      linesMade += lines;
      return sampleLines(linesMade - lines, lines);
    },
    async inputFile(lines) {
      const path = join(served.home, "input");
      await writeFile(path, rig.nextLines(lines), { flush: true });
      return path;
    },
  };

  async function fill(job: Job, entries: number): Promise<{ ids: string[]; seconds: number }> {
    const ids = await Promise.all(
      Array.from({ length: plan.journals ?? 1 }, async () => (await client.createJournal({})).journal_id),
    );
    const seconds = await secondsOf(await job(rig, ids, entries));
    for (const id of ids) {
      const verdict = await client.verify(id);
      assert.deepEqual([verdict.ok, verdict.entries], [true, entries / ids.length]);
    }
    return { ids, seconds };
  }

  const stored = plan.read && (await fill(posting(1, 500), plan.stored ?? count));
  return {
    daemonPid: served.server.pid,
    run: async () =>
      plan.read && stored
        ? secondsOf(await plan.read(rig, stored.ids, count))
        : (await fill(plan.write as Job, count)).seconds,
    async stop() {
      await mount?.stop();
      await served.stop();
      await mariaDb.stop();
    },
  };
}
