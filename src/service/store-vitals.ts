import type { Vitals } from "../core/vitals.js";
import { readEarliestUnsealed, readLargestBacklog } from "../store/tables/lag-reads.js";
import type { ServiceParts } from "./service-parts.js";

export function storeVitals(parts: Pick<ServiceParts, "database" | "engine" | "disks" | "sealer">): Vitals {
  const { database, engine, disks, sealer } = parts;
  return {
    watchCommits(listener) {
      engine.onCommit = listener;
    },
    waitingAppends: () => engine.waiting,
    disks: () => disks.map((disk) => ({ name: disk.name, ...disk.measure() })),
    async readLags() {
      // The driver does not retry, so a database that is away shows at once.
      const { driver } = database;
      const unindexedEntries = await readLargestBacklog(driver);
      const dueSinceMs = await readEarliestUnsealed(driver);
      const putOffSinceMs = await sealer.putOff.earliestMs(driver);
      const nowMs = Date.now();
      return { unindexedEntries, unsealedMs: nowMs - Math.min(nowMs, dueSinceMs ?? nowMs, putOffSinceMs ?? nowMs) };
    },
  };
}
