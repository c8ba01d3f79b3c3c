/** What an operator watches of an open store, across its tenants. */
export interface Vitals {
  /** `listener` is told of each commit of appends. It runs on their path, so it must be quick. */
  watchCommits(listener: (durationMs: number, entries: number) => void): void;
  /** The appends that this process has taken and not yet answered. */
  waitingAppends(): { requests: number; bytes: number };
  /** Each disk of this machine that the store writes to, under the name of the first thing that it holds. */
  disks(): DiskVitals[];
  /** Asks the database once, and rejects if it fails. */
  readLags(): Promise<Lags>;
}

export interface DiskVitals {
  name: string;
  freeBytes: number;
  diskBytes: number;
}

/** How far the work behind the commits has fallen back. */
export interface Lags {
  /** Of the tenant that has the most. */
  unindexedEntries: number;
  /** How long the oldest entry that no seal covers has waited, or 0. */
  unsealedMs: number;
}
