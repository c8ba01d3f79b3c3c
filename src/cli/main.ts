import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { addAdminVerbs } from "./admin-verbs.js";
import { addAgentVerbs } from "./agent-verbs.js";
import { addJournalVerbs } from "./journal-verbs.js";
import { addOperatorVerbs } from "./operator-verbs.js";
import { say } from "./output.js";
import { addReadingVerbs } from "./reading-verbs.js";
import { addSpoolVerbs } from "./spool-verbs.js";
import { UsageError } from "./usage-error.js";

// The bundle lies two folders below the package's root, as this file does.
const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

const program = new Command("journal")
  .description("A tamper-evident journal for agents and workflows.")
  .version(version, "--version", "print the version of journalfs")
  .enablePositionalOptions()
  .exitOverride();
addJournalVerbs(program);
addReadingVerbs(program);
addAgentVerbs(program);
addOperatorVerbs(program);
addSpoolVerbs(program);
addAdminVerbs(program);

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // A reader that has seen enough, such as head, is no failure.
  process.exit(error.code === "EPIPE" ? process.exitCode : fail(error));
});

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = fail(error as Error);
}

/** Reports the error, and gives the exit code. */
function fail(error: Error): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  say(error.message);
  return error instanceof UsageError ? 2 : 1;
}
