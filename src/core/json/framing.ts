import { JournalError } from "../errors.js";
import { maxEntryBytes, tooLarge } from "../limits.js";
import { beginsAsUtf16, notAnObject, utf16Refusal } from "../mistakes.js";
import { decodeUtf8, RecordBytes } from "./record-bytes.js";

export { decodeUtf8 };

export interface FramedRecord {
  readonly text: string;
  /** A record of more than 64 KiB stays in this form, and is decoded only if its `text` is read. */
  readonly bytes?: Buffer;
  byteLength: number;
  /** The line on which the record begins, from 1. */
  line: number;
}

export interface FramingFailure {
  error: JournalError;
  line: number;
  /** The bytes since the last whole record, to keep. They are copied from the pushed chunk, so call it before reusing that. */
  unframed?(): Buffer;
}

export interface Framed {
  records: FramedRecord[];
  /** What stopped the framer after `records`. It takes no more input. */
  failure?: FramingFailure;
}

/** In "lines", only a record that opens with a brace alone on a line may span lines. In the others any may. */
export type FramingStyle = "lines" | "objects" | "array";

const tab = 0x09;
const newline = 0x0a;
const carriageReturn = 0x0d;
const space = 0x20;
const quotationMark = 0x22;
const backslash = 0x5c;
const openBrace = 0x7b;
const closeBrace = 0x7d;
const deleteCharacter = 0x7f;
const byteOrderMark = [0xef, 0xbb, 0xbf];
/** 1 for each byte that needs attention inside a string, and 0 for all others. */
const endsPlainText = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number([quotationMark, backslash, newline].includes(byte)),
);

/** Anything that cuts a stream into records. */
export type Framer = Pick<RecordFramer, "push" | "end" | "pendingBytes" | "pendingLine">;

/**
 * Cuts a byte stream into JSON objects, with the same result however the bytes are split. It finds
 * where a record ends and leaves its syntax to the parser.
 */
export class RecordFramer {
  readonly #maxRecordBytes: number;
  readonly #style: FramingStyle;
  readonly #held: RecordBytes;
  #line = 1;
  #recordLine = 1;
  #depth = 0;
  #inString = false;
  #escaped = false;
  /** "opened" until the first byte after the brace that is not blank shows whether the record may span lines. */
  #layout: "opened" | "one-line" | "multi-line" = "opened";
  /** How many bytes of a byte order mark have come so far, since a chunk may end inside one. */
  #markBytes = 0;

  /** What may come next between the records of a JSON array. Undefined when they are not in one. */
  #arrayExpects: string | undefined;

  constructor(maxRecordBytes: number = maxEntryBytes, style: FramingStyle = "lines") {
    this.#style = style;
    this.#held = new RecordBytes(maxRecordBytes);
    this.#maxRecordBytes = maxRecordBytes;
    this.#arrayExpects = style === "array" ? "[" : undefined;
  }

  /** The bytes of the unfinished record, if any. */
  get pendingBytes(): number {
    return this.#held.length;
  }

  /** The line on which the unfinished record begins. */
  get pendingLine(): number {
    return this.#recordLine;
  }

  /** Keeps no reference to `chunk`. */
  push(chunk: Buffer): Framed {
    const records: FramedRecord[] = [];
    // What earlier chunks left, for `unframed`.
    const held = this.#held.bytes;
    const markBytes = this.#markBytes;
    let framedBytes = 0;
    try {
      let position = 0;
      while (position < chunk.length) {
        const start = this.#depth === 0 ? this.#skipToRecord(chunk, position) : position;
        if (start === chunk.length) break;
        // A new record's opening brace is counted already.
        const scanFrom = this.#held.length === 0 ? start + 1 : start;
        position = this.#scanRecord(chunk, scanFrom);
        const byteLength = this.#held.length + position - start;
        if (byteLength > this.#maxRecordBytes) throw tooLarge("the record", this.#maxRecordBytes, "bytes");
        if (this.#depth > 0) {
          this.#held.add(chunk, start, position);
        } else {
          const text = this.#held.finish(chunk, start, position, "the record");
          const line = this.#recordLine;
          records.push(typeof text === "string" ? { text, byteLength, line } : new LargeRecord(text, line));
          framedBytes = position;
        }
      }
      return { records };
    } catch (error) {
      if (!(error instanceof JournalError)) throw error;
      this.#held.clear();
      const unframed = (): Buffer =>
        framedBytes > 0
          ? Buffer.from(chunk.subarray(framedBytes))
          : Buffer.concat([earlierBytes(held, markBytes), chunk]);
      return { records, failure: { error, line: this.#recordLine, unframed } };
    }
  }

  /** At the end of the input: reports a record that was cut short. */
  end(): Framed {
    if (this.#held.length === 0 && this.#markBytes === 0 && !this.#arrayExpects) return { records: [] };
    const message =
      this.#held.length === 0 && this.#arrayExpects
        ? "the input ended before the array did"
        : `the input ended inside a record, ${this.#held.length} bytes after its start`;
    const rest = earlierBytes(this.#held.bytes, this.#markBytes);
    this.#held.clear();
    return {
      records: [],
      failure: { error: new JournalError("bad_request", message), line: this.#recordLine, unframed: () => rest },
    };
  }

  /** Steps over what lies between records. Returns the position of the next opening brace, or the chunk's length. */
  #skipToRecord(chunk: Buffer, from: number): number {
    for (let position = from; position < chunk.length; position++) {
      const byte = chunk[position] as number;
      this.#recordLine = this.#line;
      if (byte === byteOrderMark[this.#markBytes]) {
        this.#markBytes = (this.#markBytes + 1) % byteOrderMark.length;
      } else if (this.#markBytes > 0) {
        throw notAnObject(describeByte(byteOrderMark[0] as number));
      } else if (byte === newline) {
        this.#line++;
      } else if (!isBlank(byte)) {
        if (beginsAsUtf16(byte, chunk[position + 1])) throw utf16Refusal();
        if (this.#arrayExpects !== undefined) this.#arrayExpects = stepThroughArray(this.#arrayExpects, byte);
        else if (byte !== openBrace) throw notAnObject(describeByte(byte));
        if (byte !== openBrace) continue;
        this.#depth = 1;
        this.#layout = this.#style === "lines" ? "opened" : "multi-line";
        return position;
      }
    }
    return chunk.length;
  }

  /** Returns the position after the closing brace, or the chunk's length. */
  #scanRecord(chunk: Buffer, from: number): number {
    const length = chunk.length;
    let position = from;
    while (this.#layout === "opened" && position < length) {
      const byte = chunk[position] as number;
      if (byte === 0) throw utf16Refusal();
      if (isBlank(byte)) position++;
      else this.#layout = byte === newline ? "multi-line" : "one-line";
    }
    let depth = this.#depth;
    let inString = this.#inString;
    let escaped = this.#escaped;
    while (position < length && depth > 0) {
      let byte = chunk[position++] as number;
      // Most bytes are a string's plain text, so a tighter loop skips those.
      if (inString && !escaped)
        while (endsPlainText[byte] === 0 && position < length) byte = chunk[position++] as number;
      if (byte === newline) {
        if (inString || this.#layout === "one-line") throw cutByNewline(inString);
        this.#line++;
      } else if (escaped) escaped = false;
      else if (byte === quotationMark) inString = !inString;
      else if (inString) escaped = byte === backslash;
      else if (byte === openBrace) depth++;
      else if (byte === closeBrace) depth--;
    }
    this.#depth = depth;
    this.#inString = inString;
    this.#escaped = escaped;
    return position;
  }
}

/** `text` and `bytes` are getters, so that a copy which is given another text has no stale bytes. */
export class LargeRecord implements FramedRecord {
  readonly byteLength: number;
  readonly line: number;
  readonly #bytes: Buffer;

  constructor(bytes: Buffer, line: number) {
    this.#bytes = bytes;
    this.byteLength = bytes.length;
    this.line = line;
  }

  get bytes(): Buffer {
    return this.#bytes;
  }

  get text(): string {
    return this.#bytes.toString();
  }
}

/** For each character of an array of records, those that may follow it. "{" stands for a whole record. */
const expectedAfter: Record<string, string> = { "[": "{]", "{": ",]", ",": "{", "]": "" };

function stepThroughArray(expected: string, byte: number): string {
  const found = String.fromCharCode(byte);
  if (expected.includes(found)) return expectedAfter[found] as string;
  const wanted = [...expected].map((each) => `"${each}"`).join(" or ") || "nothing more";
  throw new JournalError(
    "bad_request",
    `expected ${wanted} in a JSON array of objects, but found ${JSON.stringify(found)}`,
  );
}

/** The unframed bytes from earlier chunks: part of a byte order mark, or of a record. */
function earlierBytes(held: Buffer, markBytes: number): Buffer {
  return markBytes > 0 ? Buffer.from(byteOrderMark.slice(0, markBytes)) : held;
}

function isBlank(byte: number): boolean {
  return byte === space || byte === tab || byte === carriageReturn;
}

function describeByte(byte: number): string {
  if (byte > space && byte < deleteCharacter) return JSON.stringify(String.fromCharCode(byte));
  return `the byte 0x${byte.toString(16).padStart(2, "0")} (is the input UTF-8?)`;
}

function cutByNewline(inString: boolean): JournalError {
  return new JournalError(
    "bad_request",
    inString
      ? "the line ends inside a string: close the string, or write the line break as \\n"
      : "the line ends before the record's closing brace; only a record that opens with { alone on a line may span lines",
  );
}
