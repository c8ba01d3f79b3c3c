// A second connection, on a thread of its own. On the main connection, long reads would hold up commits.
import { workerData } from "node:worker_threads";
import { answerCalls, moved } from "../threads.js";
import { Sqlite, type Statement } from "./library.js";

export interface ReaderSettings {
  path: string;
}

type Row = Record<string, unknown>;

export interface ReaderCalls {
  /** A blob arrives as a plain `Uint8Array` that fills its `ArrayBuffer`. It rejects with SQLite's `code`. */
  all(sql: string, parameters: readonly unknown[]): Row[];
}

const { path } = workerData as ReaderSettings;
const connection = new Sqlite(path, { fileMustExist: true, timeout: 1000 });
connection.exec("pragma synchronous = full; pragma fullfsync = on; pragma cache_size = -2000");

/** Needs no bound: only a few fixed queries come here, and the thread ends when it is idle. */
const statements = new Map<string, Statement>();

function all(sql: string, parameters: readonly unknown[]): Row[] {
  const statement = statements.get(sql) ?? connection.prepare(sql);
  statements.set(sql, statement);
  const rows = statement.all(parameters) as Row[];
  let hasBlobs = false;
  for (const row of rows) {
    for (const [column, value] of Object.entries(row)) {
      if (!(value instanceof Uint8Array)) continue;
      // better-sqlite3's own buffers cannot be moved to another thread, so each is replaced by a copy that can.
      row[column] = moved(new Uint8Array(value));
      hasBlobs = true;
    }
  }
  // The original buffers are garbage now, and would pile up before the collector ran by itself.
  if (hasBlobs) setImmediate(() => globalThis.gc?.({ type: "minor" }));
  return rows;
}

answerCalls<ReaderCalls>({ all }, () => connection.close());
