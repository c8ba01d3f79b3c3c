// Times each row beside its yardstick, run for run, so that both meet the same noise.

import { statfsSync } from "node:fs";
import { arch, availableParallelism, tmpdir } from "node:os";
import { Argument, program } from "commander";
import { agentRows } from "./agent-rows.js";
import { davRows } from "./dav-rows.js";
import { grepRows } from "./grep-rows.js";
import { printGrowth } from "./growth.js";
import { ingestRows } from "./ingest-rows.js";
import { crowdRows, latencyRows } from "./latency-rows.js";
import { mountRows } from "./mount-rows.js";
import { otlpRows } from "./otlp-rows.js";
import { featureRows, startUpRows } from "./process-rows.js";
import { readingRows } from "./reading-rows.js";
import { type Redis, startRedis } from "./redis.js";
import { formatRow, header, legend, type Measurement } from "./report.js";
import { peakBytesOf, stopMariaDb } from "./rig.js";
import { type Effort, type Row, secondsOf } from "./row.js";
import { searchRows } from "./search-rows.js";
import { clientRows, httpRows, scaleRows } from "./server-rows.js";
import { moreSizeRows, sizeRows, stopSizeStores } from "./size-rows.js";
import { spoolRows } from "./spool-rows.js";
import { stallRows } from "./stall-rows.js";
import { traceRows } from "./trace-rows.js";
import { transcriptRows } from "./transcript-rows.js";
import { viewerRows } from "./viewer-rows.js";
import { printWide } from "./wide.js";
import { yardsticks } from "./yardsticks.js";

const groups: Record<string, Row[]> = {
  core: [...mountRows, ...transcriptRows, ...httpRows, ...latencyRows, ...startUpRows, ...sizeRows],
  large: [...moreSizeRows, ...crowdRows, ...searchRows],
  stalls: stallRows,
  clients: clientRows,
  servers: scaleRows,
  spool: spoolRows,
  features: featureRows,
  trace: traceRows,
  agents: agentRows,
  import: ingestRows,
  otlp: otlpRows,
  reading: readingRows,
  grep: grepRows,
  viewer: viewerRows,
  webdav: davRows,
};
const tables: Record<string, (effort: Effort) => Promise<void>> = { growth: printGrowth, wide: printWide };
const everything = [...Object.keys(groups), ...Object.keys(tables)];
const rowNames = Object.values(groups).flatMap((rows) => rows.map((row) => row.name));
const tmpfsMagic = 0x01021994;

program
  .name("make bench ARGS=")
  .addArgument(
    new Argument("[names...]", "groups, tables or rows; by default all, or core with --quick").choices([
      ...everything,
      ...rowNames,
    ]),
  )
  .option("--quick", "3 runs at a quarter of the size, not 5 at full size")
  .parse();
const isQuick = program.opts().quick === true;
const effort: Effort = isQuick ? { runs: 3, scale: 0.25, warmUpSeconds: 1.5 } : { runs: 5, scale: 1, warmUpSeconds: 5 };
const byDefault = isQuick ? ["core"] : everything;
const wanted = program.args.length > 0 ? program.args : byDefault;
const rows = Object.entries(groups).flatMap(([group, members]) =>
  members.filter((row) => wanted.includes(group) || wanted.includes(row.name)),
);

async function measure(row: Row, redis: Redis): Promise<Measurement> {
  const yardstick = yardsticks[row.yardstick];
  const entries = row.entries * effort.scale;
  const { runs, warmUpSeconds } = row.runsOnce ? { runs: 1, warmUpSeconds: 0 } : effort;
  const workload = await row.start(entries, effort.scale);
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
          : await yardstick.rate(yardstick.count * effort.scale, redis),
      );
      rates.push(entries / (await workload.run()));
    }
    return {
      rates,
      yardstickRates,
      daemonPeakBytes: workload.daemonPid === undefined ? 0 : peakBytesOf(workload.daemonPid),
    };
  } finally {
    await workload.stop();
  }
}

async function printRows(): Promise<void> {
  const redis = await startRedis();
  try {
    console.log(`\n${header}`);
    for (const row of rows) console.log(formatRow(row, await measure(row, redis)));
  } finally {
    await Promise.all([redis.stop(), stopSizeStores()]);
  }
  console.log(`\n${legend}`);
  for (const name of new Set(rows.map((row) => row.yardstick))) console.log(`${name}: ${yardsticks[name].what}.`);
}

console.log(
  `${arch()}, ${availableParallelism()} cores, Node ${process.version}; ${effort.runs} runs after a warm-up.`,
);
if (statfsSync(tmpdir()).type === tmpfsMagic) {
  console.log(`Warning: ${tmpdir()} is in memory, so commits cost nothing. Set TMPDIR to a folder on a disk.`);
}
const seconds = await secondsOf(async () => {
  if (rows.length > 0) await printRows();
  for (const [name, print] of Object.entries(tables)) if (wanted.includes(name)) await print(effort);
}).finally(stopMariaDb);
console.log(`\nThis took ${Math.round(seconds)} s.`);
