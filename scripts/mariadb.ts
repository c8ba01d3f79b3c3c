// A private MariaDB for tests and benchmarks: a scratch folder, a free port, and commits as durable as in production.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createConnection } from "mysql2/promise";
import { parseMysqlUrl } from "../src/store/mysql/mysql-url.js";

export interface MariaDb {
  readonly pid: number;
  /** Names the server, and no database. */
  url: string;
  newDatabase(): Promise<string>;
  /** Kills the server as a power cut would. */
  crash(): Promise<void>;
  restart(): Promise<void>;
  stop(): Promise<void>;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Takes a URL as `JOURNAL_DB` does, but one that names no database. Resolves to the rows. */
export async function runSql<Row>(serverUrl: string, statement: string): Promise<Row[]> {
  const { options } = parseMysqlUrl(withDatabase(serverUrl, "information_schema"));
  const connection = await createConnection({ ...options, multipleStatements: true });
  const [rows] = await connection.query(statement).finally(() => connection.end());
  return rows as Row[];
}

function withDatabase(serverUrl: string, name: string): string {
  return Object.assign(new URL(serverUrl), { pathname: name }).href;
}

/** Gives the URL of a new, empty database on the server. */
export async function newDatabaseOn(serverUrl: string): Promise<string> {
  const name = `${process.env.TEST_DB_PREFIX ?? "journal"}_${randomBytes(6).toString("hex")}`;
  await runSql(serverUrl, `create database ${name}`);
  return withDatabase(serverUrl, name);
}

export async function startMariaDb(
  extraArguments: readonly string[] = [],
  parent: string = tmpdir(),
): Promise<MariaDb> {
  const folder = mkdtempSync(join(parent, "journalfs-mariadb-"));
  const port = await freePort();
  const url = `mysql://root@127.0.0.1:${port}/`;
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const common = ["--no-defaults", `--datadir=${folder}/data`, `--tmpdir=${folder}`, `--user=${userInfo().username}`];
  execFileSync("mariadb-install-db", [...common, "--auth-root-authentication-method=normal", "--skip-test-db"], {
    env,
    stdio: "pipe",
  });

  let server: ChildProcess;
  const isRunning = (): boolean => server.exitCode === null && server.signalCode === null;
  const restart = async (): Promise<void> => {
    const settings = [
      `--port=${port}`,
      "--bind-address=127.0.0.1",
      `--socket=${folder}/socket`,
      `--log-error=${folder}/log`,
    ];
    const sizes = ["--innodb-buffer-pool-size=1G", "--max-connections=1000"];
    server = spawn("mariadbd", [...common, ...settings, ...sizes, ...extraArguments], { env, stdio: "ignore" });
    while (
      !(await runSql(url, "select 1").then(
        () => true,
        () => false,
      ))
    ) {
      if (!isRunning()) throw new Error(`MariaDB did not start:\n${readFileSync(`${folder}/log`, "utf8")}`);
      await sleep(25);
    }
  };
  const crash = async (): Promise<void> => {
    if (isRunning() && server.kill("SIGKILL")) await once(server, "exit");
  };
  await restart();
  return {
    get pid() {
      return server.pid as number;
    },
    url,
    newDatabase: () => newDatabaseOn(url),
    crash,
    restart,
    async stop() {
      await crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
