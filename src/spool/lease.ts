import { dirname, join } from "node:path";
import { makePrivateFileSync } from "../store/private-files.js";
import { type Connection, Sqlite } from "../store/sqlite/library.js";
import type { Queue } from "./queue.js";

/**
 * Lets one process at a time deliver a route's writes. It is SQLite's lock on an empty file, which the system frees
 * when its holder dies.
 */
export class Lease {
  readonly #connection: Connection;

  constructor({ file, route }: Queue) {
    const path = join(dirname(file.path), `${route}.lock`);
    makePrivateFileSync(path);
    this.#connection = new Sqlite(path, { timeout: 0 });
  }

  /** False if another process has it. */
  take(): boolean {
    try {
      // With its journal in memory, taking the lock makes no file, and so works on a full disk.
      this.#connection.exec("pragma journal_mode = memory; begin immediate");
      return true;
    } catch (error) {
      if ((error as { code?: string }).code === "SQLITE_BUSY") return false;
      throw error;
    }
  }

  giveBack(): void {
    this.#connection.exec("rollback");
  }

  close(): void {
    this.#connection.close();
  }
}
