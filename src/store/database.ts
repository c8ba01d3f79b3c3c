import { hasCode, JournalError } from "../core/errors.js";
import { outcomeUnknown, retrying } from "../core/retry.js";
import type { Dialect } from "./dialect.js";
import type { Query } from "./query.js";
import type { Schema } from "./tables/schema.js";

type BulkTable = "journal_entries" | "journal_entry_artifacts" | "journal_append_requests";

/** Rows for one table, which each driver inserts in its own fastest way. `columns` is the same for a table each time. */
export type BulkInsert<Table extends BulkTable = BulkTable> = {
  [Name in Table]: { table: Name; columns: readonly (keyof Schema[Name])[]; rows: readonly Schema[Name][] };
}[Table];

/** A row of a `BulkInsert` as a driver sees it, whatever its table. */
export type AnyRow = Readonly<Record<string, unknown>>;

export type Write = Query | BulkInsert;

/** A write broke a key or a guard: another process got there first. */
export class WriteConflict extends Error {}

/** No server answered, whether to accept the work or to refuse it. */
export class NoAnswer extends JournalError {}

export interface Reader {
  readonly dialect: Dialect;
  all<Row>(query: Query<Row>): Promise<Row[]>;
}

/** Failures are `JournalError`s that hold no driver text, or `WriteConflict`. */
export interface Transaction extends Reader {
  /** Resolves to the number of rows matched. */
  run(query: Query): Promise<number>;
  /** All of the writes or none, in order. */
  write(writes: readonly Write[]): Promise<void>;
}

export interface MigrationConnection extends Reader {
  runScript(script: string): Promise<void>;
}

export interface Space {
  freeBytes: number;
  diskBytes: number;
}

/** What can be done with a database that is a file. */
export interface StoreFile {
  readonly path: string;
  /** The room that is left on its disk. */
  measure(): Space;
  /** Gives some unused room back to the disk. Resolves to whether there is more to give. */
  shrink(): Promise<boolean>;
  /** Rewrites the file, if there is room to, so that it can shrink from then on. Writers must wait meanwhile. */
  compact(): Promise<void>;
  /** Copies what it can of the log into the file, so that a later commit need not stop to. */
  flushLog(): Promise<void>;
  /** Writes the database as it is at one moment to a new file, while other processes go on writing. */
  copyTo(path: string): Promise<void>;
}

/** What `sqlite/` and `mysql/` each provide. A driver never retries: `Database` does. */
export interface Driver extends Reader {
  /** Where the data is, without any password. */
  readonly description: string;
  /** The path or URL by which a thread can open it too. */
  readonly location: string;
  /** Set when the data is a file of this machine, and not on a server that several machines may share. */
  readonly file: StoreFile | undefined;
  /** How many commits are worth running at once. */
  readonly commitLanes: number;
  /** The longest pause between two tries of an operation that found the database busy or absent. */
  readonly maxRetryDelayMs: number;
  /** Like `all`, but leaves the event loop free. Only for long runs of a few fixed queries: the first can cost 30 ms. */
  allInBackground<Row>(query: Query<Row>): Promise<Row[]>;
  write(writes: readonly Write[]): Promise<void>;
  transaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result>;
  /** Reads that all see one moment. A server that is read-only allows them, though it allows no lock. */
  snapshot<Result>(work: (reader: Reader) => Promise<Result>): Promise<Result>;
  /** Runs `work` while no other process migrates. */
  withMigrationLock(work: (connection: MigrationConnection) => Promise<void>): Promise<void>;
  close(): Promise<void>;
}

/** A shorter read is over before a thread for it would have paid for its start. */
const minEntriesForBackgroundRead = 10_000;
const defaultStoreDeadlineMs = 20_000;

/** A driver, with retries for a busy or briefly absent database. */
export class Database implements Reader {
  readonly driver: Driver;
  readonly dialect: Dialect;
  readonly #deadlineMs: number;

  constructor(driver: Driver, deadlineMs: number = defaultStoreDeadlineMs) {
    this.driver = driver;
    this.dialect = driver.dialect;
    this.#deadlineMs = deadlineMs;
  }

  all<Row>(query: Query<Row>): Promise<Row[]> {
    return this.retrying(() => this.driver.all(query));
  }

  /** For the start of a process: a busy database is worth retrying, but a server that is not there is reported at once. */
  async allUnlessAway<Row>(query: Query<Row>): Promise<Row[]> {
    try {
      return await this.driver.all(query);
    } catch (error) {
      if (error instanceof NoAnswer || !hasCode(error, "unavailable")) throw error;
      return this.all(query);
    }
  }

  /** The reader for going through this many entries. For many, it is one that does not hold up appends. */
  readerFor(entries: number): Reader {
    if (entries < minEntriesForBackgroundRead) return this;
    return { dialect: this.dialect, all: (query) => this.retrying(() => this.driver.allInBackground(query)) };
  }

  /**
   * `work` runs again when the outcome of its commit is unknown, so it must be idempotent. It must wait
   * for nothing but `transaction`: on SQLite it holds the only connection. `failedTries` is the number of times that
   * the caller has already tried the same writes by itself.
   */
  async transaction<Result>(work: (transaction: Transaction) => Promise<Result>, failedTries = 0): Promise<Result> {
    let tries = failedTries;
    try {
      return await this.retrying(() => {
        tries++;
        return this.driver.transaction(work);
      });
    } catch (error) {
      // An earlier try whose sync failed is still in SQLite's log, and comes back after a crash unless it is overwritten.
      if (tries > 1 && hasCode(error, "storage_full")) throw outcomeUnknown(error);
      throw error;
    }
  }

  /** As in a transaction, `work` must wait for nothing but `reader`. */
  snapshot<Result>(work: (reader: Reader) => Promise<Result>): Promise<Result> {
    return this.retrying(() => this.driver.snapshot(work));
  }

  /** One idempotent statement. Resolves to the number of rows matched. */
  run(query: Query): Promise<number> {
    return this.transaction((transaction) => transaction.run(query));
  }

  /** For work that looks for a row and then inserts it: when another process wins that race, it looks again. */
  async findOrInsert<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    try {
      return await this.transaction(work);
    } catch (error) {
      if (error instanceof WriteConflict) return this.transaction(work);
      throw error;
    }
  }

  retrying<Result>(attempt: () => Promise<Result>): Promise<Result> {
    const maxDelayMs = this.driver.maxRetryDelayMs;
    return retrying({ deadlineMs: this.#deadlineMs, firstDelayMs: 1, maxDelayMs }, attempt);
  }
}

export async function first<Row>(reader: Reader, query: Query<Row>): Promise<Row | undefined> {
  const rows = await reader.all(query);
  return rows[0];
}
