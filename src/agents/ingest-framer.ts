import { JournalError } from "../core/errors.js";
import type { FramedRecord } from "../core/json/framing.js";
import { type Cutter, eventsOfArray, type Piece } from "./event-cutter.js";
import type { EventMapper, MappedEntry } from "./event-mapper.js";
import { cutterFor, textEntry } from "./format-definition.js";
import { partsOf, type UnparsedPart, unparsedType } from "./unparsed-text.js";

export { unparsedType };

export type IngestRecord = FramedRecord & MappedEntry;

/**
 * Turns an agent's output into entries, and never fails: an agent must not get out of the record by writing
 * nonsense. What is not an event is kept as text. It does all its work at once; a daemon uses `PacedIngest`.
 */
export class IngestFramer {
  readonly #mapper: EventMapper;
  readonly #cutter: Cutter;

  constructor(mapper: EventMapper) {
    this.#mapper = mapper;
    this.#cutter = cutterFor(mapper.definition);
  }

  get pendingBytes(): number {
    return this.#cutter.pendingBytes;
  }

  get pendingLine(): number {
    return this.#cutter.pendingLine;
  }

  push(chunk: Buffer): { records: IngestRecord[] } {
    return { records: this.#cutter.push(chunk).records.flatMap((piece) => this.#recordsOf(piece)) };
  }

  end(): { records: IngestRecord[] } {
    return { records: this.#cutter.end().records.flatMap((piece) => this.#recordsOf(piece)) };
  }

  #recordsOf(piece: Piece): IngestRecord[] {
    const { line } = piece;
    return this.#entriesOf(piece).map((entry) => ({ ...entry, byteLength: Buffer.byteLength(entry.text), line }));
  }

  #entriesOf(piece: Piece): MappedEntry[] {
    if (piece.kind === "event") return this.#entriesOfEvent(String(piece.json));
    if (piece.kind === "text") return this.#entriesOfText([piece]);
    const events = eventsOfArray(piece.bytes);
    if (events) return events.flatMap((text) => this.#entriesOfEvent(text));
    return this.#entriesOfText(partsOf(piece.bytes, piece.reason));
  }

  #entriesOfEvent(text: string): MappedEntry[] {
    try {
      return this.#mapper.entriesFor(text);
    } catch (error) {
      if (!(error instanceof JournalError)) throw error;
      return this.#entriesOfText(partsOf(Buffer.from(text), error.message));
    }
  }

  #entriesOfText(parts: readonly UnparsedPart[]): MappedEntry[] {
    return parts.map((part) => textEntry(this.#mapper.definition, part));
  }
}
