import { createHash } from "node:crypto";
import { sql } from "kysely";
import { escape as escapeValue, format, type PoolConnection, type ResultSetHeader } from "mysql2";
import { JournalError } from "../../core/errors.js";
import type { AnyRow, Driver, MigrationConnection, Reader, Transaction, Write } from "../database.js";
import type { Dialect } from "../dialect.js";
import type { Query } from "../query.js";
import { failedCommit } from "./mysql-errors.js";
import { hangUp, MysqlPool, send } from "./mysql-pool.js";
import { parseMysqlUrl } from "./mysql-url.js";

const minServerPacketBytes = 16 * 1024 * 1024;
/** Keeps a packet well under `minServerPacketBytes`, MariaDB's default, though a character can take several bytes. */
const maxPacketCharacters = 2_000_000;

const dialect: Dialect = {
  migrationsFolder: "mysql",
  lockRows: sql`for update`,
  useIndex: (name) => sql`force index (${name ? sql.id(name) : sql`primary`})`,
  concatenate: (value, order) =>
    sql`cast(group_concat(${value} ${order ? sql`order by ${order}` : sql``} separator '') as binary)`,
  sortsConcatenationSlowly: false,
};

// This sql_mode drops NO_BACKSLASH_ESCAPES, which would defeat mysql2's escaping. It also makes a null in a NOT NULL
// column an error, which `advanceHead` relies on. Under READ COMMITTED, a select after a lock sees what the lock's last
// holder wrote, on TiDB too.
const sessionSettings = `
  set names utf8mb4;
  set session sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00', autocommit = 1,
    group_concat_max_len = 100000000, innodb_lock_wait_timeout = 10, wait_timeout = 60;
  set session transaction isolation level read committed`;
const begin = "begin /*T! pessimistic */";
/** The level holds for this transaction alone. On TiDB an optimistic one reads a snapshot at any level. */
const beginSnapshot = "set transaction isolation level repeatable read; begin /*T! optimistic */";
/**
 * Fails if the statement before it matched no row, by adding 1 to the largest integer. No statement that simply raises
 * an error is common to all the servers, and this one is cheap because it opens no table.
 */
const failIfNoneMatched = "set @guard = 18446744073709551615 + (row_count() = 0)";

/** A pooled connection, with the methods that the store calls. */
type StoreConnection = Transaction & MigrationConnection;

export class MysqlDriver implements Driver {
  readonly dialect: Dialect = dialect;
  readonly file: undefined;
  readonly commitLanes: number = 2;
  readonly maxRetryDelayMs: number = 250;
  readonly description: string;
  readonly location: string;
  readonly #pool: MysqlPool;
  readonly #configured = new WeakSet<PoolConnection>();

  constructor(url: string) {
    const { options, description } = parseMysqlUrl(url);
    this.description = description;
    this.location = url;
    this.#pool = new MysqlPool(options);
  }

  all<Row>(query: Query<Row>): Promise<Row[]> {
    return this.#withConnection((connection) => connection.all(query));
  }

  allInBackground<Row>(query: Query<Row>): Promise<Row[]> {
    return this.all(query);
  }

  /** One round trip unless it is very large: the server stops at the first statement that fails. */
  write(writes: readonly Write[]): Promise<void> {
    return this.#withConnection((connection) => connection.write([statement(begin), ...writes, statement("commit")]));
  }

  transaction<Result>(work: (connection: Transaction) => Promise<Result>): Promise<Result> {
    return this.#withConnection(async (connection) => {
      await connection.runScript(begin);
      const result = await work(connection);
      await connection.runScript("commit").catch((error) => Promise.reject(failedCommit(error)));
      return result;
    });
  }

  snapshot<Result>(work: (reader: Reader) => Promise<Result>): Promise<Result> {
    return this.#withConnection(async (connection) => {
      await connection.runScript(beginSnapshot);
      const result = await work(connection);
      await connection.runScript("rollback");
      return result;
    });
  }

  withMigrationLock(work: (connection: MigrationConnection) => Promise<void>): Promise<void> {
    return this.#withConnection(async (connection) => {
      const name = escapeValue(await migrationLockName(connection));
      const [lock] = await connection.all<{ held: number }>(statement(`select get_lock(${name}, 10) as held`));
      if (lock?.held !== 1) throw new JournalError("unavailable", "another process is migrating the database");
      await work(connection).finally(() => connection.runScript(`select release_lock(${name})`));
    });
  }

  async close(): Promise<void> {
    this.#pool.close();
  }

  async #withConnection<Result>(work: (connection: StoreConnection) => Promise<Result>): Promise<Result> {
    const pooled = await this.#pool.acquire();
    const connection = storeConnectionOn(pooled);
    try {
      if (!this.#configured.has(pooled)) {
        await configure(connection);
        this.#configured.add(pooled);
      }
      const result = await work(connection);
      pooled.release();
      return result;
    } catch (error) {
      // Closing the connection rolls back too, and is the only way when it is not answering.
      if (error instanceof JournalError && error.retryable) this.#pool.discard(pooled, error);
      else await rollBackAndRelease(pooled);
      throw error;
    }
  }
}

/** Every version must take the same lock. The hash keeps the name short, and is made here since MySQL 9.6 has no MD5. */
async function migrationLockName(connection: MigrationConnection): Promise<string> {
  const [current] = await connection.all<{ name: string }>(statement("select database() as name"));
  const hash = createHash("md5").update(String(current?.name));
  return `journalfs.${hash.digest("hex")}`;
}

async function rollBackAndRelease(pooled: PoolConnection): Promise<void> {
  try {
    await send(pooled, "rollback");
  } catch {
    hangUp(pooled);
    return;
  }
  pooled.release();
}

async function configure(connection: MigrationConnection): Promise<void> {
  await connection.runScript(sessionSettings);
  const [packet] = await connection.all<{ bytes: number }>(statement("select @@max_allowed_packet as bytes"));
  // With smaller packets, the server would answer a long read with null or a part of it, and only a warning.
  if (Number(packet?.bytes) < minServerPacketBytes)
    throw new JournalError("internal", "the database's max_allowed_packet must be 16 MiB or more");
}

function statement<Row>(text: string): Query<Row> {
  return { sql: text, parameters: [] };
}

function storeConnectionOn(pooled: PoolConnection): StoreConnection {
  return {
    dialect,
    all: (query) => send(pooled, textOf(query)),
    async run(query) {
      const result = await send<ResultSetHeader>(pooled, textOf(query));
      return result.affectedRows;
    },
    runScript: (script) => send(pooled, script),
    write: (writes) => sendInPackets(pooled, writes),
  };
}

async function sendInPackets(pooled: PoolConnection, writes: readonly Write[]): Promise<void> {
  const statements = writes.flatMap(statementsOf);
  let packet = "";
  for (const text of statements) {
    if (packet !== "" && packet.length + text.length > maxPacketCharacters) {
      await send(pooled, packet);
      packet = "";
    }
    packet += packet === "" ? text : `;${text}`;
  }
  if (packet !== "") await send(pooled, packet);
}

function textOf(query: Query): string {
  return format(query.sql, query.parameters as string[]);
}

function statementsOf(write: Write): string[] {
  if ("sql" in write) return [write.mustMatch ? `${textOf(write)};${failIfNoneMatched}` : textOf(write)];
  const start = `insert into ${write.table} (${write.columns.join(",")}) values `;
  const statements: string[] = [];
  let tuples = "";
  for (const row of write.rows) {
    if (tuples !== "") tuples += ",";
    tuples += tupleOf(row, write.columns);
    if (tuples.length > maxPacketCharacters / 2) {
      statements.push(start + tuples);
      tuples = "";
    }
  }
  if (tuples !== "") statements.push(start + tuples);
  return statements;
}

function tupleOf(row: AnyRow, columns: readonly string[]): string {
  const literals = columns.map((column) => literal(row[column]));
  return `(${literals.join(",")})`;
}

/** mysql2 would put a backslash before each of a line's many double quotes, which need none. */
function literal(value: unknown): string {
  const needsNoEscapes = typeof value === "string" && !value.includes("'") && !value.includes("\\");
  return needsNoEscapes ? `'${value}'` : escapeValue(value as string);
}
