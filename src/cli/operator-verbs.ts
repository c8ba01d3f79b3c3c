import { type Command, Option } from "commander";
import { addVerb, duration, rate, repeated, size, sourceOption, wholeNumber } from "./arguments.js";
import { spoolLimitOption, spoolOption } from "./spool-verbs.js";

/** The verbs that run daemons and manage tokens. Each loads its code only when it runs. */
export function addOperatorVerbs(program: Command): void {
  addVerb(
    program,
    "mount [dir]",
    "server",
    "mount the journals as files, by default on /.journal",
    "journal mount --detach",
  )
    .option("--detach", "go to the background once the mount answers")
    .option("--journal <id>", "show only this journal; repeatable", repeated)
    .addOption(new Option("--append-only", "allow appends and head, and nothing else").conflicts("readOnly"))
    .option("--read-only", "allow reading, searching and verifying, and nothing else")
    .option("--allow-uid <uid>", "admit this user too; repeatable", (uid: string, earlier: number[] = []) => [
      ...earlier,
      wholeNumber(0)(uid),
    ])
    .option("--allow-other", "admit every user")
    .option("--quota <size>", "take at most this much, such as 100M, until it is unmounted", size)
    .addOption(spoolOption())
    .addOption(spoolLimitOption())
    .addOption(sourceOption("the source of entries that name none"))
    .action(async (dir, options) => (await import("./verbs/mount.js")).run(dir, options));

  addVerb(program, "unmount [dir]", "nothing", "finish pending writes and unmount", "journal unmount").action(
    async (dir) => (await import("./verbs/unmount.js")).run(dir),
  );

  addVerb(
    program,
    "serve",
    "store",
    "serve the HTTP API, the viewer at /ui, WebDAV at /dav/, and an OTLP receiver",
    "journal serve --listen 127.0.0.1:9009",
  )
    .option("--listen <host:port>", "where to listen", "127.0.0.1:9009")
    .action(async (options) => (await import("./verbs/serve.js")).run(options));

  addVerb(program, "ui", "mount", "read the runs in a browser; prints the address to open", "journal ui")
    .option("--port <port>", "the port on 127.0.0.1 (default: any that is free)", wholeNumber(0))
    .action(async (options) => (await import("./verbs/ui.js")).run(options));

  addVerb(
    program,
    "witness",
    "nothing",
    "cosign other machines' logs of seals",
    'journal witness --log "$(cat log.key)"',
  )
    .option("--log <key>", "the verifier key of a log to witness; repeatable", repeated)
    .option("--listen <host:port>", "where to listen", "127.0.0.1:9010")
    .option("--name <name>", "the witness's name, fixed at its first start (default: the host's name)")
    .option("--print-key", "print the witness's verifier key, for a policy, and exit")
    .action(async (options) => (await import("./verbs/witness.js")).run(options));

  addVerb(program, "status", "mount", "say which mount, server or store the verbs use", "journal status").action(
    async (options) => (await import("./verbs/status.js")).run(options),
  );

  const token = addVerb(program, "token", "nothing", "manage the server's tokens", "journal token list");
  addVerb(
    token,
    "create",
    "store",
    "make a token and print it",
    "journal token create --permission create,append --ttl 30d > ci.token",
  )
    .option("--permission <names>", "what it may do, such as append or read; repeatable", repeated)
    .option("--journal <id>", "confine it to this journal; repeatable", repeated)
    .option("--ttl <duration>", "how long it lasts", duration)
    .option("--quota <size>", "how much it may write in all, such as 10G", size)
    .option("--rate <requests>", "how many requests it may make, such as 50/s or 600/m", rate)
    .option("--name <text>", "a note on who holds it")
    .action(async (options) => (await import("./verbs/token.js")).create(options));
  addVerb(token, "list", "store", "list the tenant's tokens", "journal token list --json")
    .option("--json", "print each as JSON")
    .action(async (options) => (await import("./verbs/token.js")).list(options));
  addVerb(token, "revoke <token-id>", "store", "end a token, within a second", "journal token revoke tok_01…").action(
    async (id, options) => (await import("./verbs/token.js")).revoke(id, options),
  );
}
