import { sql } from "kysely";
import {
  createPool,
  escape as escapeValue,
  format,
  type Pool,
  type PoolConnection,
  type ResultSetHeader,
} from "mysql2";
import { JournalError } from "../journal/errors.js";
import {
  type Dialect,
  type Driver,
  type MigrationSession,
  type Session,
  type Write,
  WriteConflict,
} from "./database.js";
import { parseMysqlUrl } from "./mysql-url.js";
import type { Query } from "./query.js";

const maxConnections = 16;
/** A statement that takes longer has lost its connection, or its lock holder has. */
const statementTimeoutMs = 15_000;
/** Escaping can double it, and MariaDB takes 16 MiB in a packet by default. */
const maxPacketCharacters = 2_000_000;

const dialect: Dialect = {
  name: "mysql",
  lockRows: sql`for update`,
  useIndex: (name) => sql`force index (${name ? sql.id(name) : sql`primary`})`,
  walkIndex: ({ table, index, where, newestFirst }) =>
    sql`select observed_at, journal_key, seq from ${sql.id(table)} ${dialect.useIndex(index)} where ${where} ${newestFirst}`,
  joined: (value, order) => sql`cast(group_concat(${value} order by ${order} separator '') as binary)`,
};

// The mode drops NO_BACKSLASH_ESCAPES, which would defeat the driver's escaping, and makes a null in a guard an
// error. Under READ COMMITTED a select after a lock sees what the last holder wrote, on TiDB too.
const sessionSettings = `
  set names utf8mb4;
  set session sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00', autocommit = 1,
    group_concat_max_len = 1073741824, innodb_lock_wait_timeout = 10, wait_timeout = 60;
  set session transaction isolation level read committed`;
const begin = "begin /*T! pessimistic */";

export class MysqlDriver implements Driver {
  readonly dialect: Dialect = dialect;
  readonly commitLanes: number = 2;
  readonly description: string;
  readonly #pool: Pool;
  readonly #configured = new WeakSet<PoolConnection>();

  constructor(url: string) {
    const { options, description } = parseMysqlUrl(url);
    this.description = description;
    this.#pool = createPool({
      ...options,
      connectionLimit: maxConnections,
      // Idle connections are closed here before the server's wait_timeout does it. That timeout is short
      // because it also frees the locks of a daemon that vanished in mid-transaction.
      maxIdle: maxConnections - 1,
      idleTimeout: 30_000,
      connectTimeout: 5000,
      timezone: "Z",
      supportBigNumbers: true,
      multipleStatements: true,
      flags: ["-LOCAL_FILES"],
      trace: false,
    });
  }

  all<Row>(query: Query<Row>): Promise<Row[]> {
    return this.#withSession((session) => session.all(query));
  }

  allAside<Row>(query: Query<Row>): Promise<Row[]> {
    return this.all(query);
  }

  /** One round trip unless it is very large: the server stops at the first statement that fails. */
  write(writes: readonly Write[]): Promise<void> {
    return this.#withSession((session) => session.write([statement(begin), ...writes, statement("commit")]));
  }

  transaction<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    return this.#withSession(async (session) => {
      await session.runScript(begin);
      const result = await work(session);
      // After any failure here the commit may or may not have happened.
      await session.runScript("commit").catch((cause) => Promise.reject(unavailable(cause)));
      return result;
    });
  }

  withMigrationLock(work: (session: MigrationSession) => Promise<void>): Promise<void> {
    return this.#withSession(async (session) => {
      const name = "concat('journalfs.', md5(database()))";
      const [lock] = await session.all<{ held: number }>(statement(`select get_lock(${name}, 10) as held`));
      if (lock?.held !== 1) throw new JournalError("unavailable", "another process is migrating the database");
      await work(session).finally(() => session.runScript(`select release_lock(${name})`));
    });
  }

  close(): Promise<void> {
    return new Promise((resolve) => this.#pool.end(() => resolve()));
  }

  async #withSession<Result>(work: (session: Session & MigrationSession) => Promise<Result>): Promise<Result> {
    const connection = await new Promise<PoolConnection>((resolve, reject) => {
      this.#pool.getConnection((error, opened) => (error ? reject(translate(error)) : resolve(opened)));
    });
    const session = sessionOn(connection);
    try {
      if (!this.#configured.has(connection)) await session.runScript(sessionSettings);
      this.#configured.add(connection);
      const result = await work(session);
      connection.release();
      return result;
    } catch (error) {
      // Closing the connection rolls back too, and is the only way when it is not answering.
      if (error instanceof JournalError && error.retryable) connection.destroy();
      else
        await session.runScript("rollback").then(
          () => connection.release(),
          () => connection.destroy(),
        );
      throw error;
    }
  }
}

function statement<Row>(text: string): Query<Row> {
  return { sql: text, parameters: [] };
}

function sessionOn(connection: PoolConnection): Session & MigrationSession {
  const send = <Reply>(text: string): Promise<Reply> =>
    new Promise((resolve, reject) => {
      // The driver's own timeout ends with the first result of several.
      const timer = setTimeout(() => reject(unavailable(new Error("no reply"))), statementTimeoutMs);
      connection.query(text, (error, reply) => {
        clearTimeout(timer);
        if (error) reject(translate(error));
        else resolve(reply as Reply);
      });
    });
  return {
    dialect,
    all: (query) => send(textOf(query)),
    run: async (query) => (await send<ResultSetHeader>(textOf(query))).affectedRows,
    runScript: (script) => send(script),
    async write(writes) {
      let packet = "";
      for (const text of writes.flatMap(statementsOf)) {
        if (packet !== "" && packet.length + text.length > maxPacketCharacters) {
          await send(packet);
          packet = "";
        }
        packet += packet === "" ? text : `;${text}`;
      }
      if (packet !== "") await send(packet);
    },
  };
}

function textOf(query: Query): string {
  return format(query.sql, query.parameters as string[]);
}

function statementsOf(write: Write): string[] {
  if ("sql" in write) return [textOf(write)];
  const start = `insert into ${write.table} (${write.columns}) values `;
  const statements: string[] = [];
  let rows = "";
  for (const row of write.rows) {
    rows += `${rows === "" ? "" : ","}(${row.map(literal).join(",")})`;
    if (rows.length > maxPacketCharacters / 2) {
      statements.push(start + rows);
      rows = "";
    }
  }
  return rows === "" ? statements : [...statements, start + rows];
}

/** The driver would put a backslash before each of a line's many double quotes, which need none. */
function literal(value: unknown): string {
  return typeof value === "string" && !value.includes("'") && !value.includes("\\")
    ? `'${value}'`
    : escapeValue(value as string);
}

const conflictErrors = [1048, 1062, 1452];
const fullErrors = [1021, 1114];
/** Lock waits, deadlocks, shutdown, failover, too many connections, commit errors, and TiDB's own passing faults. */
const passingErrors = [
  1040, 1053, 1180, 1205, 1213, 1290, 1317, 1927, 4031, 8002, 8022, 8028, 9001, 9002, 9003, 9005, 9007,
];

function translate(error: Error & { errno?: number; code?: string; sqlState?: string; fatal?: boolean }): Error {
  // The driver's error carries the whole statement, and so users' data, which must stay out of the log.
  const cause = Object.assign(new Error(error.sqlState && error.errno === 1064 ? "syntax error" : error.message), {
    code: error.code,
  });
  const errno = error.sqlState === undefined ? undefined : error.errno;
  if (errno === undefined)
    return /SSL/.test(error.code ?? "")
      ? new JournalError("internal", "TLS with the database failed", { cause })
      : unavailable(cause);
  if (conflictErrors.includes(errno)) return new WriteConflict(cause.message, { cause });
  if (fullErrors.includes(errno)) return new JournalError("storage_full", "the store's disk is full", { cause });
  if (passingErrors.includes(errno)) return unavailable(cause);
  return new JournalError("internal", "the store failed; the daemon's log has the cause", { cause });
}

function unavailable(cause: unknown): JournalError {
  return new JournalError("unavailable", "the database is not answering", { cause });
}
