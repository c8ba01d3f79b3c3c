// Times each row beside its yardstick, run for run, so that both meet the same noise.
import { readFileSync, statfsSync } from "node:fs";
import { arch, availableParallelism, tmpdir } from "node:os";
import { Argument, program } from "commander";
import { latencyRows } from "./latency-rows.js";
import { mountRows } from "./mount-rows.js";
import { processRows } from "./process-rows.js";
import { type Redis, startRedis } from "./redis.js";
import { formatRow, header, legend, type Measurement } from "./report.js";
import type { Row } from "./row.js";
import { serverRows } from "./server-rows.js";
import { yardsticks } from "./yardsticks.js";

const allRows: Row[] = [...mountRows, ...serverRows, ...latencyRows, ...processRows];
const tmpfsMagic = 0x01021994;

program
  .name("make bench ARGS=")
  .addArgument(new Argument("[rows...]", "the rows to time; all by default").choices(allRows.map((row) => row.name)))
  .option("--quick", "3 runs at a quarter of the size, not 5 at full size")
  .parse();
const { runs, scale, warmUpSeconds } = program.opts().quick
  ? { runs: 3, scale: 0.25, warmUpSeconds: 2 }
  : { runs: 5, scale: 1, warmUpSeconds: 7 };
const rows = allRows.filter((row) => program.args.length === 0 || program.args.includes(row.name));

async function measure(row: Row, redis: Redis): Promise<Measurement> {
  const yardstick = yardsticks[row.yardstick];
  const entries = row.entries * scale;
  const workload = await row.start(entries);
  try {
    // A daemon runs for days, so it is timed once its code is compiled.
    for (const start = performance.now(); performance.now() - start < warmUpSeconds * 1000; ) {
      await workload.run();
      await workload.runBaseline?.();
    }
    const rates: number[] = [];
    const yardstickRates: number[] = [];
    for (let run = 0; run < runs; run++) {
      yardstickRates.push(
        workload.runBaseline
          ? entries / (await workload.runBaseline())
          : await yardstick.rate(yardstick.count * scale, redis),
      );
      rates.push(entries / (await workload.run()));
    }
    const status = readFileSync(`/proc/${workload.daemonPid}/status`, "utf8");
    return { rates, yardstickRates, daemonPeakBytes: Number(/VmHWM:\s*(\d+) kB/.exec(status)?.[1]) * 1024 };
  } finally {
    await workload.stop();
  }
}

console.log(`${arch()}, ${availableParallelism()} cores, Node ${process.version}; ${runs} runs after a warm-up.`);
if (statfsSync(tmpdir()).type === tmpfsMagic) {
  console.log(`Warning: ${tmpdir()} is in memory, so commits cost nothing. Set TMPDIR to a folder on a disk.`);
}
const redis = await startRedis();
try {
  console.log(`\n${header}`);
  for (const row of rows) console.log(formatRow(row, await measure(row, redis)));
} finally {
  await redis.stop();
}
console.log(`\n${legend}`);
for (const name of new Set(rows.map((row) => row.yardstick))) console.log(`${name}: ${yardsticks[name].what}.`);
