import { requirePermission } from "../../access/caller.js";
import type { Piece } from "../../agents/event-cutter.js";
import { cutterFor } from "../../agents/format-definition.js";
import { type Format, formats } from "../../agents/formats.js";
import { PacedIngest } from "../../agents/paced-ingest.js";
import type { EntryText } from "../../client/batcher.js";
import { JournalError } from "../../core/errors.js";
import { maxBatchBytes, maxBatchEntries } from "../../core/limits.js";
import { appendingTo, RecordInput, type RecordSink } from "../handles/record-input.js";
import {
  childContext,
  type DirectoryEntry,
  type DirectoryNode,
  type Handle,
  type Node,
  type NodeContext,
  type OpenMode,
} from "../node.js";
import { JournalPart } from "./journal-part.js";

/** `log`, perhaps with a number or a date. A compressed copy, such as `log.1.gz`, holds no lines, and so is not one. */
const rotatedLogName = /^log(?:[._-]?\d[\d._:T-]*(?:\.log)?)?$/;

/** A file for each agent's own format, and one for any log. They store nothing themselves, so they read as empty. */
export class IngestDirectory extends JournalPart implements DirectoryNode {
  readonly kind = "directory";

  child(name: string): Node | undefined {
    const format = formats.find((known) => known === name);
    if (!format) return undefined;
    const context = childContext(this.context, name);
    return {
      kind: "file",
      writes: "control",
      stat: () => this.stat(),
      open: async (mode) => openIngestFile(context, this.journalId, format, mode),
    };
  }

  rotatedFrom(name: string): Format | undefined {
    return rotatedLogName.test(name) ? "log" : undefined;
  }

  async *list(): AsyncIterable<DirectoryEntry[]> {
    yield formats.map((name) => ({ name, kind: "file" }));
  }
}

function openIngestFile(context: NodeContext, journalId: string, format: Format, mode: OpenMode): Handle {
  const { api, mount } = context;
  if (mode.write) requirePermission(mount.grant, "journal:append");
  const warn = (message: string): void => mount.refusals.record(context, new JournalError("bad_request", message));
  const mapper = mount.newMapper(journalId, format, warn);
  const sink = ingesting(new PacedIngest(mapper, journalId), appendingTo(api, journalId, mount.source));
  const input = new RecordInput(context, () => cutterFor(mapper.definition), sink);
  return {
    read: async () => Buffer.alloc(0),
    write: (write) => input.write(write),
    release: () => input.release(),
  };
}

/** One piece can give millions of entries, so they are appended as they come, a request's worth at a time. */
function ingesting(ingest: PacedIngest, append: RecordSink<EntryText>): RecordSink<Piece> {
  return async (pieces) => {
    let waiting: EntryText[] = [];
    let waitingBytes = 0;
    const appendWaiting = async (): Promise<void> => {
      let taken = 0;
      while (taken < waiting.length) taken += await append(waiting, taken);
      waiting = [];
      waitingBytes = 0;
    };
    for await (const entry of ingest.entriesOf(pieces)) {
      waiting.push(entry);
      waitingBytes += entry.byteLength;
      if (waiting.length === maxBatchEntries || waitingBytes >= maxBatchBytes) await appendWaiting();
    }
    await appendWaiting();
    return pieces.length;
  };
}
