import { isUtf8 } from "node:buffer";
import { RecordBytes } from "../../core/json/record-bytes.js";
import { newline, splitLines } from "../../core/lines.js";
import { type Cutter, maxEventBytes, type Piece } from "../event-cutter.js";
import { maxPartBytes, partsOf, type UnparsedPart } from "../unparsed-text.js";
import { KeyLines } from "./key-lines.js";
import { Utf16Input } from "./utf16-input.js";

/** A line is taken in steps, so that it never passes its limit by more than one. */
const stepBytes = 1024 * 1024;
/** A larger event stays bytes, and is parsed in a thread. */
const maxDecodedBytes = 64 * 1024;
const byteOrderMark = Buffer.from("\ufeff");
const carriageReturn = 0x0d;

/**
 * Cuts a log at its newlines alone, so that no line can take the next with it. One that looks like a JSON object is an
 * event, and any other is text.
 */
export class LogCutter implements Cutter {
  readonly #input = new Utf16Input();
  readonly #held = new RecordBytes(maxEventBytes + stepBytes);
  readonly #key = new KeyLines();
  readonly #records: Piece[] = [];
  #line = 1;
  /** How many parts of a long line have gone out already. */
  #parts = 0;

  get pendingBytes(): number {
    return this.#held.length + this.#key.heldBytes;
  }

  get pendingLine(): number {
    return this.#line;
  }

  push(chunk: Buffer): { records: Piece[] } {
    this.#cut(this.#input.push(chunk));
    return { records: this.#records.splice(0) };
  }

  end(): { records: Piece[] } {
    this.#cut(this.#input.end());
    if (this.#held.length > 0) this.#endLine(this.#takeHeld());
    this.#endKey();
    return { records: this.#records.splice(0) };
  }

  #cut(bytes: Buffer): void {
    for (let start = 0; start < bytes.length; start += stepBytes) {
      for (const piece of splitLines(bytes.subarray(start, start + stepBytes))) this.#add(piece);
    }
  }

  #add(piece: Buffer): void {
    const endsLine = piece.at(-1) === newline;
    if (endsLine && this.#held.length === 0) {
      // A copy, since the caller may use its chunk again.
      this.#endLine(Buffer.from(piece));
      return;
    }
    this.#held.add(piece, 0, piece.length);
    if (endsLine) this.#endLine(this.#takeHeld());
    // Two more bytes may be the line's ending.
    else if (this.#held.length > (this.#parts === 0 ? maxEventBytes : maxPartBytes) + 2) this.#giveFullParts();
  }

  #takeHeld(): Buffer {
    const { bytes } = this.#held;
    this.#held.clear();
    return bytes;
  }

  /** A line that is too long for an event goes out as it comes. */
  #giveFullParts(): void {
    this.#endKey();
    const held = this.#takeHeld();
    const parts = partsOf(held.subarray(0, -1), "", this.#parts);
    const restBytes = (parts.pop() as UnparsedPart).bytes.length + 1;
    this.#giveText(parts);
    this.#parts += parts.length;
    this.#held.add(held, held.length - restBytes, held.length);
  }

  #endLine(whole: Buffer): void {
    const line = withoutEnding(whole);
    if (this.#parts > 0) this.#giveText(partsOf(line, "", this.#parts));
    else this.#takeLine(byteOrderMark.equals(line.subarray(0, 3)) ? line.subarray(3) : line);
    this.#parts = 0;
    this.#line++;
  }

  #takeLine(line: Buffer): void {
    if (!this.#key.isContinuedBy(line)) this.#endKey();
    if (this.#key.take(line)) {
      if (this.#key.isComplete) this.#endKey();
    } else if (line.length <= maxEventBytes && looksLikeObject(line) && isUtf8(line)) {
      const json = line.length > maxDecodedBytes ? line : line.toString();
      this.#records.push({ kind: "event", json, line: this.#line });
    } else if (!line.every(isBlank)) {
      this.#giveText(partsOf(line, ""));
    }
  }

  #endKey(): void {
    const lines = this.#key.end();
    if (lines) this.#giveText(partsOf(lines, ""));
  }

  #giveText(parts: readonly UnparsedPart[]): void {
    for (const part of parts) this.#records.push({ kind: "text", ...part, line: this.#line });
  }
}

function withoutEnding(line: Buffer): Buffer {
  let end = line.length;
  if (line[end - 1] === newline) end--;
  if (line[end - 1] === carriageReturn) end--;
  return line.subarray(0, end);
}

function looksLikeObject(line: Buffer): boolean {
  const isMark = (byte: number): boolean => !isBlank(byte);
  return line.find(isMark) === "{".charCodeAt(0) && line.findLast(isMark) === "}".charCodeAt(0);
}

function isBlank(byte: number): boolean {
  return byte === 0x20 || byte === 0x09 || byte === carriageReturn;
}
