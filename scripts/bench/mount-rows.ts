import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startMount } from "../../test/support/mount.js";
import { mustRun } from "./rig.js";
import { type Row, secondsOf, type Workload } from "./row.js";
import { lineBytes, sampleLines } from "./sample-entry.js";

// The load comes from coreutils and bash, which leave the cores to the daemon. In these scripts $IN is a
// folder with a file of lines for each writer, and $E is the entries file of the journal $ID.
export const lineByLine = `for input in "$IN"/*; do
  dd if="$input" of="$E" bs=${lineBytes} oflag=append conv=notrunc status=none & writers+=($!)
done
for writer in "\${writers[@]}"; do wait $writer; done`;
export const echoLoop = `mapfile -t lines < "$IN/0"; for line in "\${lines[@]}"; do echo "$line" >> "$E"; done`;
export const bulk = 'cat "$IN/0" >> "$E"';
const verify = 'journal verify "$ID" --json';

export const mountRows: Row[] = [
  {
    name: "mount-write",
    work: "one line a write, one writer",
    target: 0.5,
    yardstick: "R1",
    entries: 5000,
    start: (entries) => startOnMount(entries, { write: lineByLine }),
  },
  {
    name: "mount-echo",
    work: "echo >> in a bash loop",
    target: 0.36,
    yardstick: "R1",
    entries: 4000,
    start: (entries) => startOnMount(entries, { write: echoLoop }),
  },
  {
    name: "mount-16-writers",
    work: "one line a write, 16 writers, one journal",
    target: 0.28,
    yardstick: "R16",
    entries: 16_000,
    start: (entries) => startOnMount(entries, { write: lineByLine, writers: 16 }),
  },
  {
    name: "mount-bulk",
    work: "cat big.jsonl >> entries",
    target: 0.28,
    yardstick: "Rbulk",
    entries: 60_000,
    start: (entries) => startOnMount(entries, { write: bulk }),
  },
  {
    name: "mount-read",
    work: "cat entries",
    target: 0.7,
    yardstick: "H",
    entries: 200_000,
    start: (entries) => startOnMount(entries, { write: bulk, read: 'cat "$E" > /dev/null' }),
  },
  {
    name: "mount-verify",
    work: "journal verify, chain and projections",
    target: 0.27,
    yardstick: "H",
    entries: 200_000,
    start: (entries) => startOnMount(entries, { write: bulk, read: verify }),
  },
];

interface Load {
  /** Timed on a new journal in each run, unless there is a `read`. */
  write: string;
  writers?: number;
  /** Timed on one journal, which `write` filled. */
  read?: string;
}

async function startOnMount(entries: number, { write, writers = 1, read }: Load): Promise<Workload> {
  const mount = await startMount();
  const inputs = await mkdtemp(join(tmpdir(), "journalfs-input-"));
  let journals = 0;

  const shell = (script: string): Promise<string> =>
    mustRun(mount, script, { IN: inputs, ID: `run-${journals}`, E: `${mount.dir}/run-${journals}/entries` });

  async function fillNewJournal(): Promise<number> {
    const share = entries / writers;
    for (let writer = 0; writer < writers; writer++) {
      const lines = sampleLines(journals * entries + writer * share, share);
      // Flushed now, or the daemon's first commit could wait for these bytes.
      await writeFile(join(inputs, String(writer)), lines, { flush: true });
    }
    journals++;
    await shell('mkdir "$J/$ID"');
    const seconds = await secondsOf(() => shell(write));
    const verdict = JSON.parse(await shell(verify));
    assert.deepEqual([verdict.ok, verdict.projection_ok, verdict.entries], [true, true, entries]);
    assert.equal(Number(await shell('wc -l < "$E"')), entries);
    return seconds;
  }

  return {
    daemonPid: mount.pid,
    async run() {
      if (!read) return fillNewJournal();
      if (journals === 0) await fillNewJournal();
      return secondsOf(() => shell(read));
    },
    async stop() {
      await mount.stop();
      await rm(inputs, { recursive: true });
    },
  };
}
