import { accessSync, constants } from "node:fs";
import { dirname } from "node:path";
import { sql } from "kysely";
import { LRUCache } from "lru-cache";
import { asBuffer } from "../../core/bytes.js";
import { JournalError } from "../../core/errors.js";
import {
  type AnyRow,
  type BulkInsert,
  type Driver,
  type MigrationConnection,
  type Reader,
  type Space,
  type StoreFile,
  type Transaction,
  type Write,
  WriteConflict,
} from "../database.js";
import type { Dialect } from "../dialect.js";
import { makePrivateFileSync } from "../private-files.js";
import type { Query } from "../query.js";
import { Thread } from "../threads.js";
import { FileIdentity } from "./file-identity.js";
import { FileSpace } from "./file-space.js";
import { type Connection, Sqlite, type Statement } from "./library.js";
import { keepSpareRoom, releaseSpareRoom, requireRoomToOpen, takeSpareRoom } from "./spare-room.js";
import { translateError } from "./sqlite-errors.js";
import type { ReaderCalls, ReaderSettings } from "./sqlite-reader.thread.js";

const maxCachedStatements = 256;
const insertSizes = [32, 8, 4, 2];

const dialect: Dialect = {
  migrationsFolder: "sqlite",
  // BEGIN IMMEDIATE has locked everything already.
  lockRows: sql``,
  useIndex: (name) => (name ? sql`indexed by ${sql.id(name)}` : sql``),
  concatenate: (value, order) =>
    sql`cast(group_concat(${value}, '' ${order ? sql`order by ${order}` : sql``}) as blob)`,
  // It copies every value into a temporary index, which takes three times as long.
  sortsConcatenationSlowly: true,
};

const settings = `
  pragma journal_mode = wal;
  -- Anything less can lose acknowledged commits at a power failure.
  pragma synchronous = full;
  -- On macOS a plain fsync stops at the drive's cache.
  pragma fullfsync = on;
  pragma foreign_keys = on;
  -- What is deleted must not linger in free pages.
  pragma secure_delete = on;
  pragma cache_size = -10000;
`;

/** One connection, used on the event loop: a hop to another thread would cost as much as a small commit. */
export class SqliteDriver implements Driver {
  readonly dialect: Dialect = dialect;
  readonly file: StoreFile;
  readonly commitLanes: number = 1;
  /** SQLite's write lock has no queue, so a process that waits long between tries would starve. */
  readonly maxRetryDelayMs: number = 4;
  readonly description: string;
  readonly location: string;
  readonly #connection: Connection;
  readonly #statements = new LRUCache<string, Statement>({ max: maxCachedStatements });
  readonly #freesSpace: boolean;
  readonly #identity: FileIdentity;
  readonly #space: FileSpace;
  readonly #readingThread: Thread<ReaderCalls>;
  #isConfigured = false;
  #openTransaction: Promise<unknown> | undefined;

  /** What the work of a transaction is given. */
  readonly #inTransaction: Transaction & MigrationConnection = {
    dialect,
    all: async (query) => this.#select(query),
    run: async (query) => this.#prepare(query.sql).run(query.parameters).changes,
    write: async (writes) => this.#apply(writes),
    runScript: async (script) => {
      this.#connection.exec(script);
    },
  };

  constructor(path: string, freesSpace = false) {
    this.location = path;
    this.#freesSpace = freesSpace;
    this.description = `SQLite at ${path}`;
    try {
      makePrivateFileSync(path);
      // SQLite would quietly open an unwritable file read-only. It needs the folder for its write-ahead log.
      for (const needed of [path, dirname(path)]) accessSync(needed, constants.W_OK);
      if (freesSpace) releaseSpareRoom(path);
      else keepSpareRoom(path);
      requireRoomToOpen(path);
      this.#identity = new FileIdentity(path);
      // better-sqlite3's own wait for a lock would block the event loop.
      this.#connection = new Sqlite(path, { timeout: 0 });
    } catch (cause) {
      if (cause instanceof JournalError) throw cause;
      const reason = (cause as NodeJS.ErrnoException).code ?? (cause as Error).message;
      throw new Error(`cannot write the database ${path} (${reason}): fix its permissions, or name another with --db`, {
        cause,
      });
    }
    const workerData: ReaderSettings = { path };
    this.#readingThread = new Thread("sqlite-reader", { workerData, resourceLimits: { maxYoungGenerationSizeMb: 1 } });
    this.#space = new FileSpace(path, this.#connection);
    this.file = {
      path,
      measure: () => this.#measure(),
      shrink: () => this.#outsideTransaction(() => this.#space.shrink()),
      compact: () => this.#outsideTransaction(() => this.#space.compact()),
      flushLog: () => this.#outsideTransaction(() => void this.#connection.pragma("wal_checkpoint(passive)")),
      copyTo: (copy) => this.#outsideTransaction(() => void this.#connection.prepare("vacuum into ?").run(copy)),
    };
  }

  all<Row>(query: Query<Row>): Promise<Row[]> {
    return this.#outsideTransaction(() => this.#select(query));
  }

  async allInBackground<Row>({ sql, parameters }: Query<Row>): Promise<Row[]> {
    const rows = await this.#readingThread.call("all", sql, parameters).catch((error) => {
      throw error instanceof JournalError ? error : translateError(error);
    });
    for (const row of rows) {
      for (const [column, value] of Object.entries(row)) {
        if (value instanceof Uint8Array) row[column] = asBuffer(value);
      }
    }
    return rows as Row[];
  }

  write(writes: readonly Write[]): Promise<void> {
    return this.#outsideTransaction(() => {
      this.#begin();
      this.#apply(writes);
      this.#commit();
    });
  }

  transaction<Result>(work: (transaction: Transaction & MigrationConnection) => Promise<Result>): Promise<Result> {
    return this.#outsideTransaction(() => {
      this.#begin();
      const done = Promise.resolve(this.#inTransaction)
        .then(work)
        .then((result) => {
          this.#commit();
          return result;
        })
        .catch((error) => this.#rollBackAndThrow(error))
        .finally(() => {
          this.#openTransaction = undefined;
        });
      this.#openTransaction = done.catch(() => {});
      return done;
    });
  }

  snapshot<Result>(work: (reader: Reader) => Promise<Result>): Promise<Result> {
    return this.transaction(work);
  }

  withMigrationLock(work: (connection: MigrationConnection) => Promise<void>): Promise<void> {
    return this.transaction(work);
  }

  async close(): Promise<void> {
    while (this.#openTransaction) await this.#openTransaction;
    await this.#readingThread.close();
    this.#connection.close();
    if (this.#freesSpace) takeSpareRoom(this.location);
  }

  /** Waits out an open transaction, whose changes nobody else may see yet. */
  async #outsideTransaction<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    while (this.#openTransaction) await this.#openTransaction;
    try {
      // Not in the constructor, since turning to WAL can meet another process's lock and need a retry.
      if (!this.#isConfigured) this.#configure();
      this.#identity.checkNowAndThen();
      return work();
    } catch (error) {
      return this.#rollBackAndThrow(error);
    }
  }

  #configure(): void {
    // This lets the file shrink, and can be chosen only while it is empty.
    const isNew = this.#connection.pragma("page_count", { simple: true }) === 0;
    if (isNew) this.#connection.pragma("auto_vacuum = incremental");
    this.#connection.exec(settings);
    this.#connection.pragma("schema_version");
    this.#identity.addLog();
    this.#isConfigured = true;
  }

  #begin(): void {
    this.#space.fitLogToDisk();
    this.#prepare("begin immediate").run();
  }

  /** A commit counts only if its files were still in their place after it. */
  #commit(): void {
    this.#prepare("commit").run();
    this.#identity.checkQuickly();
  }

  #measure(): Space {
    try {
      return this.#space.measure();
    } catch (error) {
      this.#identity.check();
      throw error instanceof Sqlite.SqliteError ? translateError(error) : error;
    }
  }

  #rollBackAndThrow(error: unknown): never {
    if (this.#connection.open && this.#connection.inTransaction) this.#connection.exec("rollback");
    throw error instanceof Sqlite.SqliteError ? translateError(error) : error;
  }

  #select<Row>(query: Query<Row>): Row[] {
    return this.#prepare(query.sql).all(query.parameters) as Row[];
  }

  #apply(writes: readonly Write[]): void {
    for (const write of writes) {
      if ("sql" in write) this.#change(write);
      else this.#insert(write);
    }
  }

  #change(query: Query): void {
    const { changes } = this.#prepare(query.sql).run(query.parameters);
    if (query.mustMatch && changes === 0) throw new WriteConflict("the row to change is gone");
  }

  /** A call into better-sqlite3 costs as much as a narrow row, so rows go several at a time, in a few fixed sizes. */
  #insert(insert: BulkInsert): void {
    let start = 0;
    while (start < insert.rows.length) {
      const count = insertSizes.find((size) => size <= insert.rows.length - start) ?? 1;
      this.#prepare(insertText(insert, count)).run(...insertValues(insert, start, count));
      start += count;
    }
  }

  #prepare(text: string): Statement {
    let statement = this.#statements.get(text);
    if (!statement) {
      statement = this.#connection.prepare(text);
      this.#statements.set(text, statement);
    }
    return statement;
  }
}

/** By table, and then by the number of rows. */
const insertTexts = new Map<string, string[]>();

function insertText(insert: BulkInsert, rowCount: number): string {
  let texts = insertTexts.get(insert.table);
  if (!texts) {
    texts = [];
    insertTexts.set(insert.table, texts);
  }
  texts[rowCount] ??= buildInsertText(insert, rowCount);
  return texts[rowCount];
}

function buildInsertText({ table, columns }: BulkInsert, rowCount: number): string {
  const row = `(${columns.map(() => "?").join(",")})`;
  const rows = Array(rowCount).fill(row).join(",");
  // We roll back the whole transaction at any failure. "or fail" spares SQLite preparing to undo the statement alone.
  return `insert or fail into ${table} (${columns.join(",")}) values ${rows}`;
}

function insertValues({ columns, rows }: BulkInsert, start: number, count: number): unknown[] {
  const values: unknown[] = [];
  for (let index = start; index < start + count; index++) {
    const row = rows[index] as AnyRow;
    for (const column of columns) values.push(row[column]);
  }
  return values;
}
