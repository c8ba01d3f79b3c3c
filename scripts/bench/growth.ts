import { statSync } from "node:fs";
import { join } from "node:path";
import { interfaces } from "./interfaces.js";
import { printTable, whole } from "./report.js";
import { checkStored, mustRun, peakBytesOf, startRig } from "./rig.js";
import { type Effort, secondsOf } from "./row.js";
import { linesOf, type Shape, shapes } from "./shapes.js";

const fillEntries = 20_000;
const times = 300;

/** One journal with a generated id, through a mount on SQLite, as it grows. */
export async function printGrowth({ scale }: Effort): Promise<void> {
  for (const name of ["usual", "ten times the size"] as const) {
    const columns = ["bulk/s", "append ms", "head ms", "find ms", "read/s", "verify/s", "bytes each", "peak MB"];
    await printTable([`entries, ${name}`, ...columns], growthLines(shapes[name], [1000, 100_000, 1_000_000 * scale]));
  }
}

async function* growthLines(shape: Shape, sizes: readonly number[]): AsyncGenerator<string[]> {
  const rig = await startRig("SQLite");
  try {
    const mount = await rig.mount("direct");
    const way = interfaces.mount(rig);
    const { journal_id: id } = await rig.client.createJournal({});
    const { journal_id: other } = await rig.client.createJournal({});
    let stored = 0;
    for (const size of sizes) {
      let bulkRate = 0;
      while (stored < size) {
        const count = (size - stored) % fillEntries || fillEntries;
        bulkRate = count / (await secondsOf(await way.write(id, linesOf(shape, stored, count))));
        stored += count;
      }
      await checkStored(rig, id, size);
      const bytes = statSync(join(mount.home, "journal.db")).size;
      const cells = [whole(size), whole(bulkRate)];
      for (const [feature, target] of [
        ["append", other],
        ["head", id],
        ["find 100", id],
      ] as const) {
        const seconds = await secondsOf((await way.repeat(feature, target, times)) as () => unknown);
        cells.push(((seconds / times) * 1000).toPrecision(2));
      }
      const verifying = () => mustRun(mount, `journal verify ${id} --mount $J`);
      for (const work of [await way.read(id), verifying]) cells.push(whole(size / (await secondsOf(work))));
      // A small store is still all in its log.
      yield [...cells, size < 100_000 ? "" : whole(bytes / size), whole(peakBytesOf(mount.pid) / 1e6)];
    }
  } finally {
    await rig.stop();
  }
}
