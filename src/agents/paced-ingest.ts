import type { EntryText } from "../client/batcher.js";
import { asBuffer } from "../core/bytes.js";
import { hasCode, JournalError } from "../core/errors.js";
import { canonicalJson } from "../core/json/canonical-json.js";
import { LargeRecord } from "../core/json/framing.js";
import type { JsonObject } from "../core/json/json.js";
import { concatInSlices, Pacer } from "../core/pacer.js";
import { JsonThreads } from "../store/json-threads.js";
import { copyToMove, discard } from "../store/moved-bytes.js";
import { eventsOfArray, type Piece } from "./event-cutter.js";
import { type EventMapper, type MappedEntry, parseEvent } from "./event-mapper.js";
import { maxOutlineChars, maxOutlineValues } from "./event-outline.js";
import type { EventCalls, PackedEvents } from "./events.thread.js";
import { textEntry } from "./format-definition.js";
import { partsOf, type UnparsedPart } from "./unparsed-text.js";

/** Text, and an array of tiny events, take longer for their size than one event does. */
const maxLoopTextBytes = 64 * 1024;

interface ReadEvent {
  outline: JsonObject;
  /** The events of a document that holds a whole session. */
  inner: Iterable<string | Buffer> | undefined;
}

const threads = new JsonThreads<EventCalls>("events");

/** Gives the entries that `IngestFramer` does, without holding up a daemon: it pauses often, and has a thread read what is large. */
export class PacedIngest {
  readonly #mapper: EventMapper;
  readonly #party: string;

  /** Each `party` gets its turn in the thread. */
  constructor(mapper: EventMapper, party: string) {
    this.#mapper = mapper;
    this.#party = party;
  }

  /** It uses the pieces up. */
  async *entriesOf(pieces: readonly Piece[]): AsyncGenerator<EntryText> {
    const pacer = new Pacer();
    for (const piece of pieces) {
      for await (const entry of this.#entriesOfPiece(piece)) {
        yield entry;
        if (pacer.isDue) await pacer.pause();
      }
    }
  }

  #entriesOfPiece(piece: Piece): AsyncIterable<EntryText> {
    if (piece.kind === "event") return this.#event(piece.json, "stream");
    return piece.kind === "text" ? this.#text([piece]) : this.#array(piece.bytes, piece.reason);
  }

  async *#event(json: string | Buffer, origin: "stream" | "array" | "document"): AsyncGenerator<EntryText> {
    let read: ReadEvent;
    try {
      read = await this.#read(json, origin !== "document");
    } catch (error) {
      if (!(error instanceof JournalError) || error.retryable) throw error;
      yield* this.#text(partsOf(bytesOf(json), error.message));
      return;
    }
    const { outline, inner } = read;
    this.#mapper.checkFormat(outline);
    if (inner) {
      for (const each of inner) yield* this.#event(each, "document");
      return;
    }
    if (typeof json === "string") {
      for (const entry of this.#mapper.entriesForOne(json, outline)) yield measured(entry);
      return;
    }
    // Given no text, the first entry lacks only its summary, which comes last.
    const [first, ...further] = this.#mapper.entriesForOne("", outline);
    const opening = (first as MappedEntry).text.slice(0, -1);
    const bytes = await concatInSlices([Buffer.from(opening), json, Buffer.from("}")]);
    // The entry may wait long for its turn, and the event must not be held twice meanwhile.
    if (origin === "stream") discard(json);
    yield new LargeRecord(bytes, 0);
    for (const entry of further) yield measured(entry);
  }

  /** A small event is its own outline. */
  #read(json: string | Buffer, maySplit: boolean): ReadEvent | Promise<ReadEvent> {
    const event = json.length <= maxOutlineChars ? parseIfSmall(String(json)) : undefined;
    if (!event) return this.#readInThread(bytesOf(json), maySplit);
    const inner = maySplit ? this.#mapper.definition.splitDocument?.(event) : undefined;
    return { outline: event, inner: inner?.map(canonicalJson) };
  }

  async #readInThread(bytes: Buffer, maySplit: boolean): Promise<ReadEvent> {
    const { outline, inner } = await threads.run(this.#party, bytes.length, async (thread) =>
      thread.call("read", await copyToMove(bytes), maySplit ? this.#mapper.format : undefined),
    );
    return { outline: parseEvent(outline), inner: inner && unpack(inner) };
  }

  async *#array(bytes: Buffer, reason: string): AsyncGenerator<EntryText> {
    const events = bytes.length <= maxLoopTextBytes ? eventsOfArray(bytes) : await this.#splitInThread(bytes);
    if (events) for (const event of events) yield* this.#event(event, "array");
    else yield* this.#text(partsOf(bytes, reason));
  }

  async #splitInThread(bytes: Buffer): Promise<Iterable<Buffer> | undefined> {
    const packed = await threads.run(this.#party, bytes.length, async (thread) =>
      thread.call("splitArray", await copyToMove(bytes)),
    );
    return packed && unpack(packed);
  }

  async *#text(parts: readonly UnparsedPart[]): AsyncGenerator<EntryText> {
    for (const { bytes, reason, part } of parts) {
      if (bytes.length <= maxLoopTextBytes) {
        yield measured(textEntry(this.#mapper.definition, { bytes, reason, part }));
        continue;
      }
      const entry = await threads.run(this.#party, bytes.length, async (thread) =>
        thread.call("textEntry", this.#mapper.format, await copyToMove(bytes), reason, part),
      );
      yield new LargeRecord(asBuffer(entry), 0);
    }
  }
}

/** Undefined if the event is over a limit. The thread then tells whether that was only the event loop's. */
function parseIfSmall(text: string): JsonObject | undefined {
  try {
    return parseEvent(text, maxOutlineValues);
  } catch (error) {
    if (hasCode(error, "payload_too_large")) return undefined;
    throw error;
  }
}

function* unpack({ bytes, lengths }: PackedEvents): Generator<Buffer> {
  let start = 0;
  for (const length of new Uint32Array(lengths.buffer)) {
    yield asBuffer(bytes.subarray(start, start + length));
    start += length;
  }
}

function bytesOf(json: string | Buffer): Buffer {
  return typeof json === "string" ? Buffer.from(json) : json;
}

function measured({ text }: { text: string }): EntryText {
  return { text, byteLength: Buffer.byteLength(text) };
}
