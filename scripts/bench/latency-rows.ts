import assert from "node:assert/strict";
import { appendFileSync, closeSync, createReadStream, openSync, writeSync } from "node:fs";
import { open, writeFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { type Mount, startMount } from "../../test/support/mount.js";
import { mustRun } from "./rig.js";
import { type Row, secondsOf, type Workload } from "./row.js";
import { sampleLine, sampleLines } from "./sample-entry.js";

const pauseMs = 2;

// A row's rate is the inverse of its 99th percentile, so a ratio of 0.2 to the clock means 5 ms.
export const latencyRows: Row[] = [
  {
    name: "follow-p99",
    work: "write to a waiting follower, one daemon, p99",
    target: 1 / 5,
    start: (count: number) => startFollowing(count, false),
  },
  {
    name: "follow-across-p99",
    work: "the same across two daemons",
    target: 1 / 50,
    start: (count: number) => startFollowing(count, true),
  },
  {
    name: "busy-append-p99",
    work: "an append beside verify, export and 100 followers, p99",
    target: 1 / 10,
    start: startBusy,
  },
].map((row) => ({ ...row, yardstick: "ms", entries: 600 }));

export const crowdRows: Row[] = [
  {
    name: "follow-1000",
    work: "entries that reach all of 1,000 followers, one after another",
    yardstick: "ms",
    entries: 40,
    start: startCrowd,
  },
];

/** As seconds for all `count` operations, had each been that slow. */
async function atP99(count: number, operation: (n: number) => unknown): Promise<number> {
  const seconds: number[] = [];
  for (let n = 0; n < count; n++) seconds.push(await sleep(pauseMs).then(() => secondsOf(() => operation(n))));
  return (seconds.sort((a, b) => a - b)[Math.floor(count * 0.99)] as number) * count;
}

const shell = (mount: Mount, script: string): Promise<string> => mustRun(mount, script, { JOURNAL_MOUNT: mount.dir });

async function startFollowing(count: number, isAcross: boolean): Promise<Workload> {
  const mount = await startMount();
  const reading = isAcross ? await startMount({ home: mount.home }) : mount;
  await shell(mount, "mkdir $J/a");
  const entries = openSync(`${mount.dir}/a/entries`, "a");
  const follower = await open(`${reading.dir}/a/follow`);
  const read = async (): Promise<void> => assert.ok((await follower.read()).bytesRead > 0);
  let waiting = read();
  return {
    daemonPid: mount.pid,
    run: () =>
      atP99(count, async (n) => {
        writeSync(entries, sampleLine(n));
        await waiting;
        waiting = read();
      }),
    async stop() {
      await Promise.all([shell(mount, "echo close > $J/a/ctl"), waiting]);
      closeSync(entries);
      await follower.close();
      if (isAcross) await reading.stop();
      await mount.stop();
    },
  };
}

async function startBusy(count: number): Promise<Workload> {
  const mount = await startMount();
  await writeFile(`${mount.home}/input`, sampleLines(0, 100_000), { flush: true });
  await shell(mount, "mkdir $J/a $J/large; cat $JOURNAL_HOME/input >> $J/large/entries");
  const load = shell(
    mount,
    `for _ in $(seq 100); do cat $J/a/follow > /dev/null & done
    for verb in verify export; do while [ ! -e stop ]; do journal $verb large > /dev/null; done & done; wait`,
  );
  const entries = openSync(`${mount.dir}/a/entries`, "a");
  return {
    daemonPid: mount.pid,
    run: () => atP99(count, (n) => writeSync(entries, sampleLine(n))),
    async stop() {
      closeSync(entries);
      await Promise.all([shell(mount, "touch stop; echo close > $J/a/ctl; journal verify a"), load]);
      await mount.stop();
    },
  };
}

async function startCrowd(count: number): Promise<Workload> {
  const followers = 1000;
  const mount = await startMount();
  await shell(mount, "mkdir $J/a; mkfifo seen");
  const crowd = shell(mount, `for _ in $(seq ${followers}); do cat $J/a/follow & done > seen; wait`);
  const seen = createInterface(createReadStream(`${(await shell(mount, "pwd")).trim()}/seen`))[Symbol.asyncIterator]();
  return {
    daemonPid: mount.pid,
    run: () =>
      secondsOf(async () => {
        for (let n = 0; n < count; n++) {
          appendFileSync(`${mount.dir}/a/entries`, sampleLine(n));
          for (let lines = 0; lines < followers; lines++) assert.ok((await seen.next()).value);
        }
      }),
    async stop() {
      await shell(mount, "echo close > $J/a/ctl; journal verify a");
      for await (const line of seen) assert.match(line, /journal.control.close/);
      await crowd;
      await mount.stop();
    },
  };
}
