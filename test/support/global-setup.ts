import type { TestProject } from "vitest/node";
import { startMariaDb } from "../../scripts/mariadb.js";

declare module "vitest" {
  interface ProvidedContext {
    mariaDbUrl: string;
  }
}

export async function setup(project: TestProject) {
  // Defaults that the driver must override on each connection.
  const mariaDb = await startMariaDb([
    "--sql-mode=NO_BACKSLASH_ESCAPES,ANSI_QUOTES",
    "--default-time-zone=+05:30",
    "--character-set-server=latin1",
  ]);
  project.provide("mariaDbUrl", mariaDb.url);
  return () => mariaDb.stop();
}
