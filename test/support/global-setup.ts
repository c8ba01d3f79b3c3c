import { randomBytes } from "node:crypto";
import type { TestProject } from "vitest/node";
import { runSql, startMariaDb } from "../../scripts/mariadb.js";

declare module "vitest" {
  interface ProvidedContext {
    /** The server of the tests that say "MariaDB": that of `TEST_DB_URL`, or else our own. */
    mariaDbUrl: string;
    /** Always our own, for tests of what only MariaDB has: its triggers, its query plans and its dump tool. */
    ownMariaDbUrl: string;
  }
}

export async function setup(project: TestProject) {
  const givenUrl = process.env.TEST_DB_URL || undefined;
  // The workers inherit this, and name their databases by it.
  const prefix = `journal_${randomBytes(4).toString("hex")}`;
  process.env.TEST_DB_PREFIX = prefix;
  if (givenUrl) {
    const [{ version }] = await runSql<{ version: string }>(givenUrl, "select version() as version");
    console.log(`The tests that say "MariaDB" run on the server of TEST_DB_URL, version ${version}.`);
  }
  // Defaults that the driver must override on each connection.
  const mariaDb = await startMariaDb([
    "--sql-mode=NO_BACKSLASH_ESCAPES,ANSI_QUOTES",
    "--default-time-zone=+05:30",
    "--character-set-server=latin1",
  ]);
  project.provide("mariaDbUrl", givenUrl ?? mariaDb.url);
  project.provide("ownMariaDbUrl", mariaDb.url);
  return async () => {
    await mariaDb.stop();
    if (givenUrl) await dropDatabases(givenUrl, prefix);
  };
}

async function dropDatabases(serverUrl: string, prefix: string) {
  const all = await runSql<{ name: string }>(serverUrl, "select schema_name as name from information_schema.schemata");
  const ours = all.filter(({ name }) => name.startsWith(`${prefix}_`));
  for (const { name } of ours) await runSql(serverUrl, `drop database ${name}`);
}
