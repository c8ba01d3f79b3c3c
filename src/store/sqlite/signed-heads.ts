import type { LogHead } from "../../core/proofs/checkpoint.js";
import { makePrivateFileSync } from "../private-files.js";
import type { JournalName } from "../tables/journal-rows.js";
import { type Connection, Sqlite } from "./library.js";
import { translateError } from "./sqlite-errors.js";

/** The end of the history that was last signed for a journal. */
export interface SignedHead {
  seq: number;
  hash: string;
  isClosed: boolean;
}

export interface HeadChange {
  name: JournalName;
  /** The change is made only if this is still what is remembered. */
  from: SignedHead | undefined;
  to: SignedHead | undefined;
}

/** The keys that have signed for one store, one after another. Stores that share a keys folder have a lineage each. */
export interface Lineage {
  id: string;
  /** Whether the store's seals from before this memory have been read into it. */
  isSeeded: boolean;
}

export interface SignedLog {
  signed: LogHead | undefined;
  hasEnded: boolean;
}

// With no write-ahead log, the file alone is the whole memory, and can be copied with the keys.
const schema = `
  pragma synchronous = extra;
  pragma fullfsync = on;
  create table if not exists lineages (key_id text primary key, lineage text not null, is_seeded integer not null);
  create table if not exists heads (
    lineage text not null, tenant_id text not null, journal_id text not null,
    seq integer not null, hash text not null, is_closed integer not null,
    primary key (lineage, tenant_id, journal_id)
  ) without rowid;
  create table if not exists logs (
    origin text primary key, lineage text not null, size integer not null, root text not null, has_ended integer not null
  )`;
const ofJournal = "lineage = ? and tenant_id = ? and journal_id = ?";

/** What this machine has signed, in a small database of its own. Each call opens it, so a replaced file is never held. */
export class SignedHeads {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  /** The lineage of the first of these keys that has one. The others join it. */
  lineageOf(keyIds: readonly [string, ...string[]]): Lineage {
    return this.#using((connection) => {
      const select = connection.prepare<[string], { lineage: string; is_seeded: number }>(
        "select lineage, is_seeded from lineages where key_id = ?",
      );
      const look = (): { lineage: Lineage; newIds: string[] } => {
        const rows = keyIds.map((id) => select.get(id));
        const known = rows.find((row) => row !== undefined);
        const lineage = { id: known?.lineage ?? keyIds[0], isSeeded: known?.is_seeded === 1 };
        return { lineage, newIds: keyIds.filter((_, index) => rows[index] === undefined) };
      };
      const found = look();
      if (found.newIds.length === 0) return found.lineage;
      const join = connection.transaction((): Lineage => {
        const { lineage, newIds } = look();
        const insert = connection.prepare("insert into lineages values (?, ?, ?)");
        for (const id of newIds) insert.run(id, lineage.id, Number(lineage.isSeeded));
        return lineage;
      });
      return join.immediate();
    });
  }

  markSeeded(lineage: string): void {
    this.#using((connection) => connection.prepare("update lineages set is_seeded = 1 where lineage = ?").run(lineage));
  }

  read(lineage: string, names: readonly JournalName[]): (SignedHead | undefined)[] {
    return this.#using((connection) => names.map(readerOn(connection, lineage)));
  }

  /** The journals that are remembered, in order, from the one after `after`. */
  list(lineage: string, after: JournalName, limit: number): JournalName[] {
    const query = `select tenant_id as tenantId, journal_id as journalId from heads
      where lineage = ? and (tenant_id, journal_id) > (?, ?) order by tenant_id, journal_id limit ?`;
    return this.#using(
      (connection) => connection.prepare(query).all(lineage, after.tenantId, after.journalId, limit) as JournalName[],
    );
  }

  /** Durable when it returns. False if another process had changed any of the heads, which then stays as it is. */
  change(lineage: string, changes: readonly HeadChange[]): boolean {
    if (changes.length === 0) return true;
    return this.#using((connection) => {
      const read = readerOn(connection, lineage);
      const put = connection.prepare("replace into heads values (?, ?, ?, ?, ?, ?)");
      const remove = connection.prepare(`delete from heads where ${ofJournal}`);
      const apply = connection.transaction((): boolean => {
        const current = changes.filter(({ name, from }) => read(name)?.hash === from?.hash);
        for (const { name, to } of current) {
          if (to) put.run(lineage, name.tenantId, name.journalId, to.seq, to.hash, Number(to.isClosed));
          else remove.run(lineage, name.tenantId, name.journalId);
        }
        return current.length === changes.length;
      });
      return apply.immediate();
    });
  }

  /** The longest head that was signed of the store's log, under any of its origins, and whether this origin has ended. */
  readLog(lineage: string, origin: string): SignedLog {
    return this.#using((connection) => connection.transaction(readLog)(connection, lineage, origin));
  }

  /** Durable when it returns. False if `from` is no longer what is remembered. */
  advanceLog(lineage: string, from: LogHead | undefined, { origin, size, root }: LogHead): boolean {
    return this.#using((connection) => {
      const advance = connection.transaction((): boolean => {
        const { signed, hasEnded } = readLog(connection, lineage, origin);
        if (hasEnded || signed?.root !== from?.root) return false;
        connection.prepare("replace into logs values (?, ?, ?, ?, 0)").run(origin, lineage, size, root);
        return true;
      });
      return advance.immediate();
    });
  }

  /** None of the origins that were signed so far is signed again, and the next need not extend them. */
  endLogs(lineage: string, origin: string): void {
    const end = "update logs set has_ended = 1 where lineage = ? or origin = ?";
    this.#using((connection) => connection.prepare(end).run(lineage, origin));
  }

  copyTo(path: string): void {
    this.#using((connection) => connection.prepare("vacuum into ?").run(path));
  }

  #using<Result>(work: (connection: Connection) => Result): Result {
    makePrivateFileSync(this.path);
    let connection: Connection | undefined;
    try {
      connection = new Sqlite(this.path, { fileMustExist: true });
      return work(connection.exec(schema));
    } catch (error) {
      throw error instanceof Sqlite.SqliteError ? translateError(error, "keys/signed.db") : error;
    } finally {
      connection?.close();
    }
  }
}

function readerOn(connection: Connection, lineage: string): (name: JournalName) => SignedHead | undefined {
  const select = connection.prepare<string[], { seq: number; hash: string; is_closed: number }>(
    `select seq, hash, is_closed from heads where ${ofJournal}`,
  );
  return ({ tenantId, journalId }) => {
    const row = select.get(lineage, tenantId, journalId);
    return row && { seq: row.seq, hash: row.hash, isClosed: row.is_closed === 1 };
  };
}

function readLog(connection: Connection, lineage: string, origin: string): SignedLog {
  const longest = connection.prepare<string[], LogHead>(
    `select origin, size, root from logs where (lineage = ? or origin = ?) and has_ended = 0
      order by size desc, origin = ? desc limit 1`,
  );
  const ended = connection.prepare("select 1 from logs where origin = ? and has_ended = 1");
  return { signed: longest.get(lineage, origin, origin), hasEnded: ended.get(origin) !== undefined };
}
