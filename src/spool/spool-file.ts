import { readFileSync } from "node:fs";
import { JournalError } from "../core/errors.js";
import { makePrivateFileSync } from "../store/private-files.js";
import { FileSpace } from "../store/sqlite/file-space.js";
import { type Connection, Sqlite, type Statement } from "../store/sqlite/library.js";
import { translateError } from "../store/sqlite/sqlite-errors.js";

const maxUnusedPages = 256;
const schemaVersion = 1;
const schemaFile = new URL("../../migrations/spool/0001-spool.sql", import.meta.url);

const settings = `
  -- This counts only for a new file. It lets the file shrink once a backlog is gone.
  pragma auto_vacuum = incremental;
  pragma journal_mode = wal;
  pragma synchronous = full;
  pragma fullfsync = on;
  pragma foreign_keys = on;
  pragma cache_size = -4000;
`;

interface PendingChange {
  /** Makes the change, and gives what to call once it is durable. */
  apply(): () => void;
  reject(error: unknown): void;
}

/** The spool's SQLite file. Any number of processes may have it open. */
export class SpoolFile {
  readonly path: string;
  readonly space: FileSpace;
  readonly #connection: Connection;
  readonly #statements = new Map<string, Statement>();
  #pending: PendingChange[] = [];

  constructor(path: string) {
    this.path = path;
    try {
      makePrivateFileSync(path);
      this.#connection = new Sqlite(path, { fileMustExist: true });
      this.space = new FileSpace(path, this.#connection);
      this.#connection.exec(settings);
      if (this.#version() !== schemaVersion) this.#connection.transaction(() => this.#migrate()).immediate();
    } catch (cause) {
      throw new Error(`cannot use the spool ${path}: ${(cause as Error).message}`, { cause });
    }
  }

  first<Row>(sql: string, ...parameters: unknown[]): Row | undefined {
    return this.#prepare(sql).get(...parameters) as Row | undefined;
  }

  all<Row>(sql: string, ...parameters: unknown[]): Row[] {
    return this.#prepare(sql).all(...parameters) as Row[];
  }

  /** Only for use within `commit`. */
  run(sql: string, ...parameters: unknown[]): void {
    this.#prepare(sql).run(...parameters);
  }

  /**
   * Resolves once what `change` wrote is durable. The changes of one turn of the event loop share a commit, so a
   * change that refuses with a `JournalError` must do so before it writes.
   */
  commit<Result>(change: () => Result): Promise<Result> {
    return new Promise((resolve, reject) => {
      const apply = (): (() => void) => {
        try {
          const result = change();
          return () => resolve(result);
        } catch (error) {
          if (error instanceof JournalError) return () => reject(error);
          throw error;
        }
      };
      if (this.#pending.push({ apply, reject }) === 1) setImmediate(() => this.#commitPending());
    });
  }

  usedBytes(): number {
    const used = "select (page_count - freelist_count) * page_size as bytes";
    const row = this.first<{ bytes: number }>(
      `${used} from pragma_page_count, pragma_freelist_count, pragma_page_size`,
    );
    return row?.bytes ?? 0;
  }

  /** Gives some of the room that a backlog took back to the disk, if that is worth it. */
  shrink(): void {
    const unusedPages = this.#connection.pragma("freelist_count", { simple: true }) as number;
    if (unusedPages > maxUnusedPages) this.space.shrink();
  }

  close(): void {
    this.#commitPending();
    this.#connection.close();
  }

  #commitPending(): void {
    const changes = this.#pending;
    this.#pending = [];
    if (changes.length === 0) return;
    try {
      this.space.fitLogToDisk();
      this.run("begin immediate");
      const answers = changes.map((change) => change.apply());
      this.run("commit");
      for (const answer of answers) answer();
    } catch (error) {
      if (this.#connection.inTransaction) this.run("rollback");
      const failure = translateError(error as Error & { code: string }, "the spool");
      for (const change of changes) change.reject(failure);
    }
  }

  #prepare(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #version(): number {
    return this.#connection.pragma("user_version", { simple: true }) as number;
  }

  /** Another process may have done this while we waited for the lock. */
  #migrate(): void {
    if (this.#version() > schemaVersion) throw new Error("a newer journalfs made it, so upgrade this one");
    if (this.#version() === schemaVersion) return;
    this.#connection.exec(readFileSync(schemaFile, "utf8"));
    this.#connection.pragma(`user_version = ${schemaVersion}`);
  }
}
