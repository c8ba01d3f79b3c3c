import { join } from "node:path";
import type { Caller } from "../access/caller.js";
import type { JournalApi } from "../journal/api.js";
import { JournalError } from "../journal/errors.js";
import type { Database } from "../store/database.js";
import { openDatabase } from "../store/open-database.js";
import { AppendEngine } from "./append-engine.js";
import { CallerApi } from "./caller-api.js";
import { Heads } from "./heads.js";
import { Keyring } from "./keyring.js";

export interface ServiceSettings {
  /** The private folder for keys and, by default, the database. */
  home: string;
  /** A SQLite file. */
  db?: string | undefined;
  /** How long to keep trying a store that is busy or away. */
  deadlineMs?: number | undefined;
}

/** What all callers of one service share. */
export interface ServiceParts {
  database: Database;
  keyring: Keyring;
  heads: Heads;
  engine: AppendEngine;
}

export class JournalService {
  readonly parts: ServiceParts;

  private constructor(parts: ServiceParts) {
    this.parts = parts;
  }

  static async open(settings: ServiceSettings): Promise<JournalService> {
    const database = await openDatabase(settings.db ?? join(settings.home, "journal.db"), settings.deadlineMs);
    try {
      const keyring = new Keyring(join(settings.home, "keys"), database);
      await keyring.refresh();
      await keyring.createMissing();
      const heads = new Heads(database);
      return new JournalService({ database, keyring, heads, engine: new AppendEngine(database, heads) });
    } catch (error) {
      await database.driver.close();
      throw error;
    }
  }

  get description(): string {
    return this.parts.database.driver.description;
  }

  as(caller: Caller): JournalApi {
    return new CallerApi(this.parts, caller);
  }

  /** Finishes the commits that are waiting first. */
  async close(): Promise<void> {
    await this.parts.engine.drain();
    this.parts.heads.failWaiters(new JournalError("unavailable", "the daemon is stopping"));
    await this.parts.database.driver.close();
  }
}
