import { type Grant, holds, requirePermission } from "../access/caller.js";
import { runCommand } from "../client/control-commands.js";
import type { JournalApi } from "../core/api.js";
import { formatLabel, normalizeLabels } from "../core/entry/label.js";
import type { LabelChange } from "../core/schemas/journal.js";
import { MessageFramer } from "../namespace/handles/message-framer.js";
import type { DavCall } from "./dav-call.js";
import { readUpload } from "./upload-body.js";

const maxCtlBytes = 64 * 1024;

/** A line of the upload, and the one thing that it sets. */
interface Command {
  line: string;
  /** "seal", "close", or a label as `key=value`. */
  subject: string;
  /** For a label, whether it is to be there. */
  isAdded?: boolean;
}

/**
 * The upload may hold commands that the client has sent before. A command that is in effect adds no entry, so it is
 * enough to run only the last one for each label.
 */
export async function putCtl(call: DavCall): Promise<void> {
  const { api, grant, journalId } = call;
  const lifetime = call.lifetime();
  const commands = new Map<string, Command>();
  for (const line of await readLines(call)) {
    const command = await parseCommand(line, grant);
    // A command keeps the place at which it first has its effect. A second seal also covers what came in between.
    const earlier = commands.get(command.subject);
    if (command.subject === "seal" || earlier?.isAdded !== command.isAdded) commands.delete(command.subject);
    commands.set(command.subject, command);
  }
  // A closed journal refuses even a label that it has, which would fail each repeat of a label and a close.
  const journal = holds(grant, "journal:read") ? await api.getJournal(journalId) : undefined;
  const finalLabels = journal?.closed_at ? journal.labels.map(formatLabel) : undefined;
  for (const { line, subject, isAdded } of commands.values()) {
    lifetime.throwIfAborted();
    if (finalLabels && finalLabels.includes(subject) === isAdded) continue;
    await runCommand(api, journalId, line);
  }
}

/** With `>>` the first line is what the file reads as, the journal's id. */
async function readLines(call: DavCall): Promise<string[]> {
  const { chunks } = await readUpload(call, maxCtlBytes);
  const framer = new MessageFramer();
  const { records, failure = framer.end().failure } = framer.push(Buffer.concat([...chunks, Buffer.from("\n")]));
  if (failure) throw failure.error;
  const lines = records.map(({ text }) => text);
  return lines[0] === call.journalId ? lines.slice(1) : lines;
}

/** Runs the line on an API that only takes notes, so that a bad or forbidden line is found before any has had an effect. */
async function parseCommand(line: string, grant: Grant): Promise<Command> {
  const command: Command = { line, subject: line };
  const notes = {
    sealJournal: () => requirePermission(grant, "journal:seal"),
    closeJournal: () => requirePermission(grant, "journal:seal"),
    changeLabels(_journalId: string, { add, remove }: LabelChange) {
      requirePermission(grant, "journal:create");
      command.subject = normalizeLabels(add ?? remove)
        .map(formatLabel)
        .join();
      command.isAdded = add !== undefined;
    },
  };
  await runCommand(notes as unknown as JournalApi, "", line);
  return command;
}
