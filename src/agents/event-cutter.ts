import { type FramingFailure, RecordFramer } from "../core/json/framing.js";
import { maxEntryValues } from "../core/limits.js";
import { newline, splitLines } from "../core/lines.js";
import { maxPartBytes, partsOf, type UnparsedPart } from "./unparsed-text.js";

/** Leaves room for the envelope within the limit on an entry. */
export const maxEventBytes: number = 30 * 1024 * 1024;
const arrayStepBytes = 64 * 1024;
/** Text that comes in many small writes is joined now and then, so that its pieces cost no more than its bytes. */
const maxPieces = 1000;
const keyOpening = /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY/;
const maxKeyBytes = 32 * 1024;
const maxKeyLines = 128;
const openBrace = 0x7b;

/** `line` is the one on which the piece ends. An `array` is text that may turn out to be an array of events. */
export type Piece = { line: number } & (
  | { kind: "event"; json: string | Buffer }
  | ({ kind: "text" } & UnparsedPart)
  | { kind: "array"; bytes: Buffer; reason: string }
);

/** Cuts a stream into pieces, and never fails. It keeps no reference to a chunk. */
export interface Cutter {
  readonly pendingBytes: number;
  readonly pendingLine: number;
  push(chunk: Buffer): { records: Piece[] };
  end(): { records: Piece[] };
}

/** Cuts an agent's output into events, which it does not parse. What is not an event is text, to the end of its line. */
export class EventCutter implements Cutter {
  readonly #takesArrays: boolean;
  #framer = new RecordFramer(maxEventBytes);
  #line = 1;
  #isAtLineStart = true;
  #unparsed: { reason: string; pieces: Buffer[]; bytes: number; parts: number } | undefined;
  #records: Piece[] = [];

  constructor(takesArrays: boolean) {
    this.#takesArrays = takesArrays;
  }

  get pendingBytes(): number {
    return this.#framer.pendingBytes + (this.#unparsed?.bytes ?? 0);
  }

  get pendingLine(): number {
    return this.#line;
  }

  push(chunk: Buffer): { records: Piece[] } {
    for (const piece of splitLines(chunk)) {
      // No printer indents an inner brace this far out, so the record before was abandoned.
      if (this.#isAtLineStart && piece[0] === openBrace && this.pendingBytes > 0) this.#endRecord();
      if (this.#unparsed) this.#addUnparsed(Buffer.from(piece));
      else this.#frame(piece);
      this.#isAtLineStart = piece.at(-1) === newline;
      if (!this.#isAtLineStart) continue;
      if (!this.#isWithinPrivateKey()) this.#endUnparsed();
      this.#line++;
    }
    return { records: this.#records.splice(0) };
  }

  end(): { records: Piece[] } {
    this.#endRecord();
    return { records: this.#records.splice(0) };
  }

  #frame(piece: Buffer): void {
    const { records, failure } = this.#framer.push(piece);
    for (const record of records)
      this.#records.push({ kind: "event", json: record.bytes ?? record.text, line: this.#line });
    if (failure) this.#recover(failure);
  }

  #endRecord(): void {
    const { failure } = this.#framer.end();
    if (failure) this.#recover(failure);
    this.#endUnparsed();
  }

  #recover({ error, unframed }: FramingFailure): void {
    this.#framer = new RecordFramer(maxEventBytes);
    this.#startUnparsed(error.message, unframed?.() ?? Buffer.alloc(0));
  }

  #startUnparsed(reason: string, bytes: Buffer): void {
    this.#unparsed = { reason, pieces: [], bytes: 0, parts: 0 };
    this.#addUnparsed(bytes);
  }

  #addUnparsed(piece: Buffer): void {
    const unparsed = this.#unparsed;
    if (!unparsed) return;
    unparsed.pieces.push(piece);
    unparsed.bytes += piece.length;
    // A line that may be an array of events is held whole, as an event is. Other text goes out as it comes.
    const mayBeArray = this.#takesArrays && unparsed.parts === 0;
    const maxHeldBytes = mayBeArray ? maxEventBytes : maxPartBytes;
    if (unparsed.bytes <= maxHeldBytes && unparsed.pieces.length < maxPieces) return;
    let rest = joined(unparsed.pieces);
    if (unparsed.bytes > maxHeldBytes) {
      const parts = partsOf(rest, unparsed.reason, unparsed.parts);
      rest = Buffer.from((parts.pop() as UnparsedPart).bytes);
      unparsed.parts += parts.length;
      this.#emitText(parts);
    }
    unparsed.pieces = [rest];
    unparsed.bytes = rest.length;
  }

  /** A key's lines are kept together, since redaction knows them only by the marker before them. */
  #isWithinPrivateKey(): boolean {
    if (!this.#unparsed || this.#unparsed.bytes > maxKeyBytes) return false;
    // The zero bytes are those of UTF-16.
    const text = Buffer.concat(this.#unparsed.pieces).toString("latin1").replaceAll("\0", "");
    return keyOpening.test(text) && !text.includes("-----END") && text.split("\n").length <= maxKeyLines;
  }

  #endUnparsed(): void {
    const unparsed = this.#unparsed;
    if (!unparsed) return;
    this.#unparsed = undefined;
    const { reason, parts } = unparsed;
    const bytes = joined(unparsed.pieces);
    if (this.#takesArrays && parts === 0) this.#records.push({ kind: "array", bytes, reason, line: this.#line });
    else this.#emitText(partsOf(bytes, reason, parts));
  }

  #emitText(parts: readonly UnparsedPart[]): void {
    for (const part of parts) this.#records.push({ kind: "text", ...part, line: this.#line });
  }
}

function joined(pieces: readonly Buffer[]): Buffer {
  return pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces);
}

/** The texts of the objects in a JSON array, or undefined if the bytes are anything else, or are too many values. */
export function eventsOfArray(bytes: Buffer): string[] | undefined {
  const framer = new RecordFramer(maxEventBytes, "array");
  const events: string[] = [];
  for (let start = 0; start < bytes.length; start += arrayStepBytes) {
    const { records, failure } = framer.push(bytes.subarray(start, start + arrayStepBytes));
    for (const { text } of records) events.push(text);
    if (failure || events.length > maxEntryValues) return undefined;
  }
  return framer.end().failure || events.length === 0 ? undefined : events;
}
