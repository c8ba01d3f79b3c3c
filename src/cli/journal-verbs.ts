import { type Command, Option } from "commander";
import { formats } from "../agents/formats.js";
import { verifyModes, verifyScopes } from "../core/evidence/verdict.js";
import { addVerb, duration, listOf, repeated, size, sourceOption, wholeNumber } from "./arguments.js";
import { spoolLimitOption, spoolOption } from "./spool-verbs.js";

/** The verbs that write and read journals. Each loads its code only when it runs. */
export function addJournalVerbs(program: Command): void {
  withCreateOptions(
    addVerb(
      program,
      "new",
      "mount",
      "create a journal and print its id",
      "journal new -k build -m repo=shop --title 'nightly build'",
    ),
  )
    .option("--json", "print the whole journal as JSON")
    .action(async (options) => (await import("./verbs/new.js")).run(options));

  addVerb(
    program,
    "append <id>",
    "mount",
    "append the entries on standard input",
    `echo '{"msg":"hi"}' | journal append "$id" -t note`,
  )
    .option("-t, --type <type>", "the type of entries that have none")
    .option("-s, --subject <type:id>", "a subject for every entry; repeatable", repeated)
    .option("--artifact <[name=]@path>", "upload a file and attach it to every entry; repeatable", repeated)
    .option("--json-array", "read one JSON array, not an entry on each line")
    .addOption(ingestOption("read an agent's own events or, with log, any lines").conflicts("jsonArray"))
    .addOption(sourceOption("the source of the entries; never goes through a mount"))
    .option("--idempotency-key <key>", "with the same key and input, a second run adds nothing")
    .option("--batch-count <n>", "entries in a request, at most (default: 500)", wholeNumber(1))
    .option("--batch-bytes <n>", "bytes in a request, at most (default: 4194304)", wholeNumber(1))
    .option("--linger <duration>", "how long to wait for more input before sending a batch; not with a key", duration)
    .action(async (id, options) => (await import("./verbs/append.js")).run(id, options));

  addVerb(program, "cat <id>", "mount", "print a journal's entries", 'journal cat "$id" --after 100 -f')
    .option("--after <seq>", "start after this entry", wholeNumber(0))
    .option("--limit <n>", "print at most this many", wholeNumber(1))
    .option("-f, --follow", "wait for more, until the journal is closed")
    .option("--seq <seq>", "only this entry", wholeNumber(1))
    .option("--artifact <name>", "print this artifact of that entry")
    .option("--raw", "print the stored lines, as a pipe gets them, on a terminal too")
    .option("--timeline", "print a line for people for each entry, as a terminal gets, into a pipe too")
    .option("--with-artifacts", "the same as --raw: a stored line lists its artifacts")
    .action(async (id, options) => (await import("./verbs/cat.js")).run(id, options));

  withFilters(
    addVerb(
      program,
      "find",
      "mount",
      "search for entries or, with only journal filters, for journals",
      "journal find -s file:/src/cart.ts --status error --since 1h",
    ),
  )
    .option("--limit <n>", "print at most this many", wholeNumber(1))
    .option("--cursor <cursor>", "go on after the match with this cursor; repeat the filters")
    .option("--entries", "print whole entries")
    .option("--json", "print each match as JSON, with its cursor")
    .action(async (options) => (await import("./verbs/find.js")).run(options));

  withFilters(
    addVerb(
      program,
      "grep [pattern]",
      "mount",
      "search the text of entries and their artifacts, newest first",
      "journal grep -i 'git push|rm -rf' --since 7d",
    )
      .option("-e, --regexp <pattern>", "one of several patterns, or one that starts with a dash", repeated)
      .option("-i, --ignore-case", "take upper and lower case as the same")
      .addOption(
        new Option("-F, --fixed-strings", "the pattern is plain text").conflicts(["extendedRegexp", "basicRegexp"]),
      )
      .option("-E, --extended-regexp", "it is as for grep -E, which is the default unless it has \\| or \\{2\\}")
      .addOption(new Option("-G, --basic-regexp", "it is in grep's basic syntax").conflicts("extendedRegexp"))
      .option("-l, --journals-with-matches", "print only the ids of the journals")
      .addOption(
        new Option("-c, --count", "print the number of matching lines; with -l, for each journal").conflicts("limit"),
      ),
  )
    .option("--limit <n>", "print at most this many", wholeNumber(1))
    .option("--json", "print each match as JSON")
    .addHelpText("after", "\nThe exit code is 0 for a match, 1 for none, and 2 for a failure.")
    .action(async (pattern, options) => (await import("./verbs/grep.js")).run(pattern, options));

  addVerb(
    program,
    "verify [id]",
    "mount",
    "check that a journal, an archive or the whole store is intact",
    'journal verify "$id" --json',
  )
    .option("--scope <scopes>", `what to check, of: ${verifyScopes.join(", ")}`, listOf(verifyScopes))
    .addOption(new Option("--mode <mode>", "how much of the chain to read; only full is proof").choices(verifyModes))
    .option("--all", "check every journal of the database, and its log of seals")
    .option("--against <file>", "a seal or a feed cursor that was kept elsewhere; with --all, a checkpoint")
    .option("--archive <file...>", "check this archive, or these segments as one; needs no database")
    .option("--proof <file>", "check this proof of single entries; needs no database")
    .option("--public-key <file>", "the keys to trust for the seals of an archive or a proof")
    .option("--witnesses <policy>", "demand the cosignatures of this C2SP policy, and report their time")
    .option("--tsa-cert <file>", "demand a time stamp under these certificates, and report its time")
    .option("--json", "print the verdict as JSON")
    .action(async (id, options) => {
      const verb = await (options.all ? import("./verbs/verify-all.js") : import("./verbs/verify.js"));
      await verb.run(id, options);
    });

  addVerb(
    program,
    "prove <id>",
    "mount",
    "print a proof of single entries, for someone who has only the public key",
    'journal prove "$id" 42 > proof.json',
  )
    .argument("<seqs...>", "the entries to prove", (text, earlier: number[] = []) => [...earlier, wholeNumber(1)(text)])
    .action(async (id, seqs, options) => (await import("./verbs/prove.js")).run(id, seqs, options));

  addVerb(
    program,
    "checkpoint",
    "mount",
    "print the signed head of the store's log of seals",
    "journal checkpoint > kept.checkpoint",
  )
    .option("--key", "print the key that verifies it instead")
    .action(async (options) => (await import("./verbs/checkpoint.js")).run(options));

  addVerb(
    program,
    "ctl <id> <command...>",
    "mount",
    "seal, close, label key=value, or unlabel key=value",
    'journal ctl "$id" label reviewed=yes',
  ).action(async (id, words, options) => (await import("./verbs/ctl.js")).run(id, words, options));

  withCreateOptions(
    addVerb(
      program,
      "run <command...>",
      "server",
      "record an agent, or any command, in a journal that it can only append to",
      "journal run -- claude",
    ),
  )
    .passThroughOptions()
    .addOption(ingestOption("record the command's stdout as an agent's events, or as a log"))
    .addOption(
      new Option("--mcp", "the command is a stdio MCP server: record each message before passing it on").conflicts(
        "ingest",
      ),
    )
    .option("--quota <size>", "record at most this much, such as 100M; the rest is a gap", size)
    .addOption(spoolOption())
    .addOption(spoolLimitOption())
    .option("--no-changes", "do not record how the working folder changes")
    .option("--trace", "record each program that is started and each connection; needs strace")
    .option("--no-sandbox", "do not confine the command with bubblewrap")
    .action(async (command, options) => (await import("./verbs/run.js")).run(command, options));

  addVerb(
    program,
    "seal <id>",
    "mount",
    "sign the journal's head, and print the seal",
    'journal seal "$id" > seal.json',
  ).action(async (id, options) => (await import("./verbs/seal.js")).run(id, options));

  addVerb(
    program,
    "export <id>",
    "mount",
    "write an archive that can be verified offline",
    'journal export "$id" > run.tar',
  )
    .option("--html", "write one web page that holds the archive, shows the run and checks it")
    .addOption(
      new Option("--after <seq>", "write only the segment after this seal, or 0")
        .argParser(wholeNumber(0))
        .conflicts("html"),
    )
    .addOption(
      new Option("--through <seq>", "end the segment at this seal (default: the newest)")
        .argParser(wholeNumber(1))
        .conflicts("html"),
    )
    .action(async (id, options) => (await import("./verbs/export.js")).run(id, options));
}

function withCreateOptions(verb: Command): Command {
  return verb
    .option("--id <id>", "choose the journal's id")
    .option("-k, --kind <kind>", "the kind of work (default: agent)")
    .option("-m, --meta <key=value>", "a label; repeatable", repeated)
    .option("--title <text>", "a title for people")
    .option("--retention <period=duration>", "such as delete_after=90d, counted from the close; repeatable", repeated);
}

function withFilters(verb: Command): Command {
  return verb
    .option("-t, --type <type>", "entries of this type")
    .option("-s, --subject <type:id>", "entries with this subject; repeatable", repeated)
    .option("--status <status>", "entries with this status")
    .option("--actor <type:id>", "entries by this actor")
    .option("--journal-actor <type:id>", "journals that were made for this actor")
    .addOption(sourceOption("entries from this source"))
    .option("--correlation-id <id>", "entries with this correlation id")
    .option("--parent-entry-id <id>", "entries with this parent")
    .option("--entry-id <id>", "the entry with this id")
    .option("--occurred-since <time>", "entries that occurred at this time or later")
    .option("--occurred-until <time>", "entries that occurred at this time or earlier")
    .option("--journal <id>", "only this journal")
    .option("--kind <kind>", "only journals of this kind")
    .option("-m, --meta <key=value>", "only journals with this label; repeatable", repeated)
    .option("--since <time|duration>", "recorded at this time or later")
    .option("--until <time|duration>", "recorded at this time or earlier");
}

function ingestOption(description: string): Option {
  return new Option("--ingest <format>", description).choices(formats);
}
