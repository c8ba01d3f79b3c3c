import { type Command, Option } from "commander";
import { addVerb, repeated, wholeNumber } from "./arguments.js";

/** The verbs that show runs to people. Each loads its code only when it runs. */
export function addReadingVerbs(program: Command): void {
  addVerb(program, "ls", "mount", "list runs, newest first", "journal ls -m agent=claude --since 7d")
    .option("--kind <kind>", "only journals of this kind")
    .option("-m, --meta <key=value>", "only journals with this label, such as agent=claude; repeatable", repeated)
    .option("--journal <id>", "only this journal")
    .option("--journal-actor <type:id>", "only journals that were made for this actor")
    .option("--since <time|duration>", "made at this time or later")
    .option("--until <time|duration>", "made at this time or earlier")
    .option("-n, --limit <n>", "list at most this many (default: 50)", wholeNumber(1))
    .addOption(new Option("-a, --all", "list all").conflicts("limit"))
    .option("--cursor <cursor>", "go on after the run with this cursor; repeat the filters")
    .option("--json", "print each run as JSON")
    .action(async (options) => (await import("./verbs/ls.js")).run(options));

  addVerb(program, "show [id]", "mount", "verify a run and tell its story; by default, the latest", "journal show")
    .addOption(new Option("--markdown", "print it as Markdown").conflicts("json"))
    .option("--json", "print it as one JSON document")
    .option("--archive <file>", "show this archive; needs no database")
    .option("--public-key <file>", "the keys to trust for the archive's seals")
    .action(async (id, options) => (await import("./verbs/show.js")).run(id, options));

  addVerb(
    program,
    "diff [id] [paths...]",
    "mount",
    "print a run's file changes as a patch",
    'journal diff "$id" src/ | git apply',
  )
    .option("--stat", "list the changed files, with their numbers of lines")
    .action(async (id, paths, options) => (await import("./verbs/diff.js")).run(id, paths, options));
}
