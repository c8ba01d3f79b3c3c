import type { Socket } from "node:net";
import { createPool, type Pool, type PoolConnection, type PoolOptions } from "mysql2";
import { NoAnswer } from "../database.js";
import { noAnswer, translateError, WrongServer } from "./mysql-errors.js";

const maxConnections = 16;
/** After this long with no reply, either this connection is lost, or that of the process whose lock it waits for. */
const maxWaitMs = 15_000;
/** A former primary goes on answering reads, so a process that only reads would never learn of a failover otherwise. */
const maxConnectionAgeMs = 60_000;

/** Connections on which no wait is endless, even when the server is frozen and closes nothing. */
export class MysqlPool {
  readonly #pool: Pool;
  readonly #openedAtMs = new WeakMap<PoolConnection, number>();
  /** Connections that were opened before this may lead to a server that has been replaced. */
  #serverFailedAtMs = 0;

  constructor(options: PoolOptions) {
    this.#pool = createPool({
      ...options,
      connectionLimit: maxConnections,
      // Idle connections are closed here before the server's wait_timeout does it. That timeout is short
      // because it also frees the locks of a daemon that vanished in mid-transaction.
      maxIdle: maxConnections - 1,
      idleTimeout: 30_000,
      gracefulEnd: true,
      connectTimeout: 5000,
      timezone: "Z",
      supportBigNumbers: true,
      multipleStatements: true,
      flags: ["-LOCAL_FILES"],
      trace: false,
    });
    this.#pool.on("connection", (connection) => {
      this.#openedAtMs.set(connection, performance.now());
      // A socket that the server never closes must not keep the process alive. While a reply is due, its timer does.
      socketOf(connection).unref();
    });
  }

  async acquire(): Promise<PoolConnection> {
    for (;;) {
      const connection = await this.#nextConnection();
      if (!this.#isStale(connection)) return connection;
      sayGoodbye(connection);
    }
  }

  /** Closes a connection on which `error` happened. If the whole server has failed, the others are replaced too. */
  discard(connection: PoolConnection, error: Error): void {
    const hasServerFailed = error instanceof WrongServer || error instanceof NoAnswer;
    const isNews = (this.#openedAtMs.get(connection) ?? 0) > this.#serverFailedAtMs;
    if (hasServerFailed && isNews) this.#serverFailedAtMs = performance.now();
    hangUp(connection);
  }

  close(): void {
    this.#pool.end(() => {});
  }

  #nextConnection(): Promise<PoolConnection> {
    return withDeadline(
      (done) => this.#pool.getConnection(done),
      (lateConnection) => lateConnection.release(),
    );
  }

  #isStale(connection: PoolConnection): boolean {
    const openedAtMs = this.#openedAtMs.get(connection) ?? 0;
    return openedAtMs <= this.#serverFailedAtMs || performance.now() - openedAtMs > maxConnectionAgeMs;
  }
}

/** Sends one or more statements. mysql2's own timeout would not do, since it ends at the first statement's result. */
export function send<Reply>(connection: PoolConnection, text: string): Promise<Reply> {
  return withDeadline((done) => connection.query(text, (error, reply) => done(error, reply as Reply)));
}

/** Closes a connection at once. mysql2's `destroy` alone closes our half of the socket, and waits for the server's. */
export function hangUp(connection: PoolConnection): void {
  connection.destroy();
  socketOf(connection).destroy();
}

/** Closes an idle connection without waiting for the server, which would log one that ends unannounced. */
function sayGoodbye(connection: PoolConnection): void {
  connection.end(() => {});
  socketOf(connection).destroySoon();
}

function socketOf(connection: PoolConnection): Socket {
  return (connection as unknown as { stream: Socket }).stream;
}

/** Runs a call of mysql2 that takes a callback. `onLate` gets a result that comes after the deadline. */
function withDeadline<Result>(
  start: (done: (error: Error | null, result: Result) => void) => void,
  onLate?: (result: Result) => void,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    let isLate = false;
    const timer = setTimeout(() => {
      isLate = true;
      reject(noAnswer(new Error("no reply")));
    }, maxWaitMs);
    start((error, result) => {
      clearTimeout(timer);
      if (error) reject(translateError(error));
      else if (isLate) onLate?.(result);
      else resolve(result);
    });
  });
}
