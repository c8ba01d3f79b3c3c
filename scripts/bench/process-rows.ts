import assert from "node:assert/strict";
import { startMount } from "../../test/support/mount.js";
import { type Row, secondsOf, type Workload } from "./row.js";

// Each compares two shell commands. $D is the folder of the journal "demo" on a mount.
const table: [name: string, work: string, target: number, runs: number, command: string, baseline: string][] = [
  [
    "start-mount",
    "journal cat through a mount, against node -e 0",
    1 / 2.5,
    20,
    "journal cat demo --mount $J",
    "node -e 0",
  ],
  ["start-store", "journal cat on SQLite, against node -e 0", 1 / 2.5, 20, "journal cat demo", "node -e 0"],
];

export const processRows: Row[] = table.map(([name, work, target, entries, command, baseline]) => ({
  name,
  work,
  target,
  yardstick: "base",
  entries,
  start: (runs) => startComparison(runs, command, baseline),
}));

async function startComparison(runs: number, command: string, baseline: string): Promise<Workload> {
  const mount = await startMount();
  const shell = async (script: string): Promise<void> => {
    const { code, stderr } = await mount.sh(`set -e; D=$J/demo; ${script}`, { timeoutMs: 600_000 });
    assert.equal(code, 0, stderr);
  };
  const repeated = (script: string) => () =>
    secondsOf(() => shell(`for ((n = 0; n < ${runs}; n++)); do ${script}; done > /dev/null`));
  await shell(`mkdir $D; echo '{"type":"note"}' >> $D/entries`);
  return { daemonPid: mount.pid, run: repeated(command), runBaseline: repeated(baseline), stop: mount.stop };
}
