import { Command, CommanderError } from "commander";

const program = new Command("journal").description("A tamper-evident journal for agents and workflows.").exitOverride();
const verb = (usage: string, description: string): Command =>
  program.command(usage).description(description).option("--db <path>", "the SQLite file (JOURNAL_DB)");

verb("mount [dir]", "mount the namespace")
  .option("--detach", "return once the mount answers")
  .action(async (dir, options) => (await import("./mount.js")).run(dir, options));
program.command("unmount [dir]").action(async (dir) => (await import("./unmount.js")).run(dir));
verb("status", "show the mount and the store in use").action(async (options) =>
  (await import("./status.js")).run(options),
);
verb("verify <id>", "check a journal")
  .option("--json", "print the result as JSON")
  .action(async (id, options) => (await import("./verify.js")).run(id, options));

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(`journal: ${(error as Error).message}`);
  process.exitCode = error instanceof CommanderError ? (error.exitCode === 0 ? 0 : 2) : 1;
}
