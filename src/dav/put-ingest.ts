import type { Cutter, Piece } from "../agents/event-cutter.js";
import { cutterFor } from "../agents/format-definition.js";
import type { Format } from "../agents/formats.js";
import { PacedIngest } from "../agents/paced-ingest.js";
import { JournalError } from "../core/errors.js";
import { maxEntriesBodyBytes } from "../http/entries-body.js";
import { cutChunks } from "./cut-chunks.js";
import { type DavCall, uid } from "./dav-call.js";
import { copyIdIn, tagOfUpload } from "./entity-tags.js";
import { findPositionLine } from "./position-line.js";
import { storeOnce } from "./store-once.js";
import { readUpload } from "./upload-body.js";

const lineEnding = Buffer.from("\r\n");

type UploadedPiece = Piece & { isUnfinished?: true };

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
  await storeOnce<UploadedPiece>(call, {
    base: position && String(position.seq),
    records: () => piecesOf([first.subarray(position?.length), ...rest], cutterFor(mapper.definition)),
    bytesOf,
    isUnfinished: (piece) => piece.isUnfinished === true,
    entriesOf: (piece) => ingest.entriesOf([piece]),
    onRepeat: needsEarlierEvents ? remind : undefined,
  });
  call.reply.header("etag", tagOfUpload(position?.length ?? 0, copyIdIn(call.request.headers)));
}

/** What the cutter gives up only because the upload ends is unfinished: a line, an event or a private key. */
async function* piecesOf(chunks: Buffer[], cutter: Cutter): AsyncGenerator<UploadedPiece> {
  const cuts = cutChunks<UploadedPiece[]>(chunks, {
    push: (chunk) => cutter.push(chunk).records,
    end: () => cutter.end().records.map((piece) => ({ ...piece, isUnfinished: true })),
  });
  for await (const pieces of cuts) yield* pieces;
}

/** A line is the same one before and after its ending has been written. */
function bytesOf(piece: Piece): string | Buffer {
  if (piece.kind === "event") return piece.json;
  const end = piece.bytes.findLastIndex((byte) => !lineEnding.includes(byte)) + 1;
  return piece.bytes.subarray(0, end);
}
