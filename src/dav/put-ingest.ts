import type { Cutter, Piece } from "../agents/event-cutter.js";
import { cutterFor } from "../agents/format-definition.js";
import type { Format } from "../agents/formats.js";
import { PacedIngest } from "../agents/paced-ingest.js";
import { JournalError } from "../core/errors.js";
import { maxEntriesBodyBytes } from "../http/entries-body.js";
import { cutChunks } from "./cut-chunks.js";
import { type DavCall, uid } from "./dav-call.js";
import { findPositionLine } from "./position-line.js";
import { storeOnce } from "./store-once.js";
import { readUpload } from "./upload-body.js";

/** The upload is events or log lines, after the file's position line if the client has appended to what it read. */
export async function putIngest(call: DavCall, format: Format): Promise<void> {
  const { api, journalId, session, path } = call;
  await api.getHead(journalId);
  const { chunks } = await readUpload(call, maxEntriesBodyBytes);
  const [first = Buffer.alloc(0), ...rest] = chunks;
  const position = findPositionLine(first);
  const warn = (message: string): void =>
    session.namespace.recordRefusal(uid, path, new JournalError("bad_request", message));
  const mapper = session.newMapper(journalId, format, warn);
  const ingest = new PacedIngest(mapper, journalId);
  // A stream's later events are understood by its earlier ones. The session remembers hooks, and a log's lines stand alone.
  const needsEarlierEvents = !["hook", "log"].includes(mapper.definition.origin);
  async function remind(piece: Piece): Promise<void> {
    for await (const _stored of ingest.entriesOf([piece]));
  }
  await storeOnce(call, {
    base: position && String(position.seq),
    records: piecesOf([first.subarray(position?.length), ...rest], cutterFor(mapper.definition)),
    bytesOf: (piece) => (piece.kind === "event" ? piece.json : piece.bytes),
    entriesOf: (piece) => ingest.entriesOf([piece]),
    onRepeat: needsEarlierEvents ? remind : undefined,
  });
}

async function* piecesOf(chunks: Buffer[], cutter: Cutter): AsyncGenerator<Piece> {
  for await (const { records } of cutChunks(chunks, cutter)) yield* records;
}
