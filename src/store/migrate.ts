import { readdirSync, readFileSync } from "node:fs";
import { hasCode } from "../core/errors.js";
import { type Database, first, type Reader } from "./database.js";
import { compile, tables } from "./query.js";

/** Before the file with this ending, the entries are moved and indexed. That is too long a job to do under the lock. */
const afterSearchUpgrade = "-indexed.sql";

/** Applies the files of `migrations/<dialect>/` that the database lacks, in order. */
export async function migrate(database: Database, onProgress: (message: string) => void): Promise<void> {
  const folder = new URL(`../../migrations/${database.dialect.migrationsFolder}/`, import.meta.url);
  const files = readdirSync(folder)
    .filter((name) => name.endsWith(".sql"))
    .sort();
  // Most starts have nothing to do, and should not wait for a lock.
  const found = await appliedVersionWithoutLock(database);
  if (found === files.length) return;
  if (found > files.length) {
    throw new Error(
      `the database has schema ${found}, but this journalfs knows only ${files.length}: upgrade journalfs`,
    );
  }

  const pauseAt = files.findIndex((name) => name.endsWith(afterSearchUpgrade));
  const scripts = files.map((name) => readFileSync(new URL(name, folder), "utf8"));
  const applied = await applyScripts(database, scripts, pauseAt);
  if (applied >= files.length) return;
  if (applied === pauseAt) {
    const { upgradeSearch } = await import("./upgrade-search.js");
    await upgradeSearch(database, onProgress).catch(async (error) => {
      // Another process may have finished the job, and dropped what this one was reading.
      if ((await appliedVersion(database)) === pauseAt) throw error;
    });
  }
  await applyScripts(database, scripts, scripts.length);
}

/** Applies the scripts up to `version`, or all of them to a new database. Resolves to the version that it then has. */
async function applyScripts(database: Database, scripts: readonly string[], version: number): Promise<number> {
  let applied = 0;
  await database.retrying(() =>
    database.driver.withMigrationLock(async (connection) => {
      await connection.runScript("create table if not exists journal_migrations (version integer primary key)");
      applied = await appliedVersion(connection);
      const wanted = applied === 0 ? scripts : scripts.slice(0, version);
      for (const script of wanted.slice(applied)) {
        await connection.runScript(script);
        applied++;
        await connection.runScript(`insert into journal_migrations (version) values (${applied})`);
      }
    }),
  );
  return applied;
}

async function appliedVersionWithoutLock(database: Database): Promise<number> {
  try {
    return await appliedVersion({ dialect: database.dialect, all: (query) => database.allUnlessAway(query) });
  } catch (error) {
    // A new database has no table to ask.
    if (hasCode(error, "internal")) return 0;
    throw error;
  }
}

async function appliedVersion(reader: Reader): Promise<number> {
  const newest = tables.selectFrom("journal_migrations").select("version").orderBy("version", "desc").limit(1);
  const row = await first(reader, compile(newest));
  return row?.version ?? 0;
}
