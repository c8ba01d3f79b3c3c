import { resolve } from "node:path";
import { Database } from "./database.js";
import { migrate } from "./migrate.js";

/** Opens the SQLite file at `location`, and brings its schema up to date. */
export async function openDatabase(location: string, deadlineMs?: number): Promise<Database> {
  const { SqliteDriver } = await import("./sqlite.js");
  const database = new Database(new SqliteDriver(resolve(location)), deadlineMs);
  try {
    await migrate(database);
    return database;
  } catch (error) {
    await database.driver.close();
    throw error;
  }
}
