import { type BackendOptions, serverAddressOf } from "../../config/backend.js";
import { spoolFile } from "../../config/settings.js";
import { checkChosenJournalId } from "../../core/ids.js";
import { counted } from "../../runs/wording.js";
import { dropWrites, sendBacklogs, waitingWrites } from "../../spool/spool-admin.js";
import { readBacklogs } from "../../spool/spool-report.js";
import { print, printJson, say } from "../output.js";
import { describeBacklog } from "../spool-lines.js";
import { UsageError } from "../usage-error.js";

export async function list(options: { json?: boolean }): Promise<void> {
  for (const backlog of readBacklogs(spoolFile())) {
    await (options.json ? printJson(backlog) : print(`${describeBacklog(backlog)}\n`));
  }
}

/** Entries go to stdout, so that they can be saved, or mended and appended. */
export async function show(journalId: string): Promise<void> {
  for (const { kind, body, refusal } of waitingWrites(spoolFile(), journalId)) {
    if (refusal !== null) say(`refused: ${refusal}`);
    if (kind === "append") await print(body);
    else say(`${kind} ${body}`);
  }
}

export async function send(
  journalId: string | undefined,
  options: BackendOptions & { from?: string; into?: string },
): Promise<void> {
  const { from, into } = options;
  if (into !== undefined && journalId === undefined) throw new UsageError("--into needs the id of the journal to send");
  if (into !== undefined) checkChosenJournalId(into);
  const address = await serverAddressOf(options);
  if (!address) throw new UsageError("name the server with --server or JOURNAL_SERVER");
  const { sent, route } = await sendBacklogs(spoolFile(), address, { journalId, from, into });
  say(`delivered ${counted(sent, "write")}`);
  const left = readBacklogs(spoolFile()).filter((backlog) => (journalId ?? backlog.journal_id) === backlog.journal_id);
  for (const backlog of left) say(describeBacklog(backlog));
  if (left.some((backlog) => backlog.spool !== route))
    say("to send what was spooled for another token or server, give --from");
  if (left.length > 0) process.exitCode = 1;
}

export async function drop(journalId: string, options: { all?: boolean }): Promise<void> {
  const dropped = await dropWrites(spoolFile(), journalId, options.all === true);
  if (dropped === 0) throw new Error(`no write to ${journalId} was refused; --all discards those that wait`);
  say(`discarded ${counted(dropped, "write")}`);
}
