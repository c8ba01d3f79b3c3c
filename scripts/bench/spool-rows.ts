import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { maxBatchEntries } from "../../src/core/limits.js";
import { type Mount, startMount } from "../../test/support/mount.js";
import { startProxy } from "../../test/support/proxy.js";
import { startServed } from "../../test/support/server-process.js";
import { bulk, echoLoop, lineByLine } from "./mount-rows.js";
import { mustRun } from "./rig.js";
import { type Row, secondsOf, type Workload } from "./row.js";
import { sampleLines } from "./sample-entry.js";

const distanceMs = 20;
const untilDelivered = `until grep -q '"undelivered":0,.*"stale":false' "$J/$ID/head"; do sleep 0.01; done`;

interface Load {
  write: string;
  writers?: number;
  isAway?: boolean;
}

const loads: [name: string, work: string, entries: number, load: Load][] = [
  ["write", "one line a write", 5000, { write: lineByLine }],
  ["echo", "echo >> in a bash loop", 4000, { write: echoLoop }],
  ["16-writers", "16 writers", 16_000, { write: lineByLine, writers: 16 }],
  ["bulk", "cat big.jsonl >> entries", 40_000, { write: bulk }],
];

export const spoolRows: Row[] = [
  ...loads.flatMap(([name, work, entries, load]) =>
    [false, true].map(
      (isAway): Row => ({
        name: `${isAway ? "away" : "spool"}-${name}`,
        work: `${work}, spooled, the server ${isAway ? "down" : `${distanceMs} ms away`}; base: a direct mount`,
        target: 0.7,
        yardstick: "base",
        entries,
        start: (count) => startWriting(count, { ...load, isAway }),
      }),
    ),
  ),
  {
    name: "spool-drain",
    work: `a backlog of single writes, to a server ${distanceMs} ms away; base: cat big.jsonl >> entries, not spooled`,
    target: 1,
    yardstick: "base",
    entries: 40_000,
    start: startDraining,
  },
];

async function startWriting(entries: number, { write, writers = 1, isAway }: Load): Promise<Workload> {
  const rig = await startRig(entries, writers, "direct");
  return {
    daemonPid: rig.spooled.pid,
    run: () =>
      rig.inNewJournal(rig.spooled, async (shell) => {
        rig.setAway(isAway === true);
        const seconds = await secondsOf(() => shell(write));
        rig.setAway(false);
        await shell(untilDelivered);
        return seconds;
      }),
    runBaseline: () => rig.inNewJournal(rig.plain, (shell) => secondsOf(() => shell(write))),
    stop: rig.stop,
  };
}

/** The time runs from the first request that carries entries, since the spool looks for its server only each second. */
async function startDraining(entries: number): Promise<Workload> {
  const rig = await startRig(entries, 16, "remote");
  return {
    daemonPid: rig.spooled.pid,
    run: () =>
      rig.inNewJournal(rig.spooled, async (shell) => {
        rig.setAway(true);
        await shell(lineByLine);
        let startMs: number | undefined;
        let requests = 0;
        // Asking for the head all along would take a share of the cores that the base is spared.
        await new Promise<void>((onLastRequest) => {
          rig.proxy.cutsRequest = (request) => {
            if (!request.includes("idempotency-key")) return false;
            startMs ??= performance.now();
            if (++requests * maxBatchEntries >= entries) onLastRequest();
            return false;
          };
        });
        await shell(untilDelivered);
        return (performance.now() - (startMs as number)) / 1000;
      }),
    runBaseline: () => rig.inNewJournal(rig.plain, (shell) => secondsOf(() => shell('cat "$IN"/* >> "$E"'))),
    stop: rig.stop,
  };
}

type Shell = (script: string) => Promise<string>;

/** A spooling mount, and a plain one to compare it with: on a store of its own, or on the same server. */
async function startRig(entries: number, writers: number, plainKind: "direct" | "remote") {
  const served = await startServed();
  const proxy = await startProxy(served.server.url);
  proxy.delayMs = distanceMs;
  const env = { ...served.clientEnv, JOURNAL_SERVER: proxy.url };
  const spooled = await startMount({ args: ["--spool"], env });
  const plain = await startMount(plainKind === "remote" ? { env } : {});
  const inputs = await mkdtemp(join(tmpdir(), "journalfs-input-"));
  const share = entries / writers;
  for (let writer = 0; writer < writers; writer++) {
    await writeFile(join(inputs, String(writer)), sampleLines(writer * share, share), { flush: true });
  }
  let journals = 0;
  return {
    proxy,
    spooled,
    plain,
    setAway(isAway: boolean): void {
      proxy.cutsRequest = () => isAway;
    },
    /** Runs `work`, which must leave all the entries stored, and gives its result. */
    async inNewJournal(mount: Mount, work: (shell: Shell) => Promise<number>): Promise<number> {
      const id = `run-${++journals}`;
      const shell: Shell = (script) => mustRun(mount, script, { IN: inputs, ID: id, E: `${mount.dir}/${id}/entries` });
      await shell('mkdir "$J/$ID"');
      const seconds = await work(shell);
      const verdict = JSON.parse(await shell('journal verify "$ID" --json'));
      assert.deepEqual([verdict.ok, verdict.entries], [true, entries]);
      return seconds;
    },
    async stop(): Promise<void> {
      await Promise.all([spooled.stop(), plain.stop(), rm(inputs, { recursive: true })]);
      proxy.stop();
      await served.stop();
    },
  };
}
