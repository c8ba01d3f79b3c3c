import { type Command, Option } from "commander";
import { addVerb, size } from "./arguments.js";

export function spoolOption(): Option {
  return new Option(
    "--spool",
    "with a server: acknowledge writes from a local file, and deliver them in the background",
  );
}

export function spoolLimitOption(): Option {
  return new Option("--spool-limit <size>", "refuse writes once the spool holds this much (default: 1G)").argParser(
    size,
  );
}

export function addSpoolVerbs(program: Command): void {
  const load = () => import("./verbs/spool.js");
  const spool = addVerb(
    program,
    "spool",
    "nothing",
    "see and send what --spool has not delivered",
    "journal spool list",
  );
  addVerb(spool, "list", "nothing", "list the journals that have writes waiting", "journal spool list --json")
    .option("--json", "print each as JSON")
    .action(async (options) => (await load()).list(options));
  addVerb(spool, "show <id>", "nothing", "print a journal's waiting entries", "journal spool show deploy-42").action(
    async (id) => (await load()).show(id),
  );
  addVerb(spool, "send [id]", "nothing", "deliver what waits, and what was refused", "journal spool send")
    .option("--server <url>", "the journal server (JOURNAL_SERVER)")
    .option("--token-file <file>", "the server's token (JOURNAL_TOKEN holds the token itself)")
    .option("--from <spool>", "send what was spooled for another token or address; list names each spool")
    .option("--into <id>", "send the journal's writes to this journal in its place")
    .action(async (id, options) => (await load()).send(id, options));
  addVerb(spool, "drop <id>", "nothing", "discard a journal's refused writes for good", "journal spool drop deploy-42")
    .option("--all", "also discard those that wait behind them, or for the server")
    .action(async (id, options) => (await load()).drop(id, options));
}
