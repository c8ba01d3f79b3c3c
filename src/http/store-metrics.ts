import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import type { Lags, Vitals } from "../core/vitals.js";

/** Registers the store's metrics. Call the result before each scrape, with no lags if the database gave none. */
export function storeMetrics(registry: Registry, vitals: Vitals): (lags: Lags | undefined) => void {
  const registers = [registry];
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name: `journalfs_${name}`, help, labelNames, registers });
  const appended = new Counter({
    name: "journalfs_appended_entries_total",
    help: "Entries that this server has committed",
    registers,
  });
  const commits = new Histogram({
    name: "journalfs_commit_duration_seconds",
    help: "Time to commit one group of appends, retries included",
    buckets: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 20],
    registers,
  });
  const queuedRequests = gauge("append_queue_depth", "Appends that wait for a commit, or are in one");
  const queuedBytes = gauge("append_queue_bytes", "The size of those appends");
  const freeBytes = gauge("disk_free_bytes", "Free space on a disk that the store writes to", "disk");
  const diskBytes = gauge("disk_size_bytes", "The size of that disk", "disk");
  const isUp = gauge("database_up", "1 if the database answered this scrape in time");
  const indexLag = gauge("index_lag_entries", "Entries that the search index lacks, in the tenant that has the most");
  const unsealedAge = gauge("oldest_unsealed_entry_age_seconds", "How long the oldest unsealed entry has waited");

  vitals.watchCommits((durationMs, entries) => {
    commits.observe(durationMs / 1000);
    appended.inc(entries);
  });

  function measureDisks(): void {
    freeBytes.reset();
    diskBytes.reset();
    try {
      for (const disk of vitals.disks()) {
        freeBytes.set({ disk: disk.name }, disk.freeBytes);
        diskBytes.set({ disk: disk.name }, disk.diskBytes);
      }
    } catch {
      // A disk that has failed must not take the other metrics with it.
    }
  }

  return (lags) => {
    const waiting = vitals.waitingAppends();
    queuedRequests.set(waiting.requests);
    queuedBytes.set(waiting.bytes);
    measureDisks();
    isUp.set(lags ? 1 : 0);
    if (lags) {
      indexLag.set(lags.unindexedEntries);
      unsealedAge.set(lags.unsealedMs / 1000);
    } else {
      // A zero or an old value would say that all is well.
      indexLag.remove();
      unsealedAge.remove();
    }
  };
}
