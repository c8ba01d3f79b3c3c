import { JournalError } from "../errors.js";
import { maxBatchBytes } from "../limits.js";
import { beginsAsUtf16, utf16Refusal } from "../mistakes.js";
import { isUtf8 } from "../platform.js";

/** A larger record is parsed in another thread, so decoding it here would only take time and memory. */
const maxDecodedBytes = 64 * 1024;
const empty = Buffer.alloc(0);

/** The bytes of one record, gathered from the chunks that it comes in. */
export class RecordBytes {
  readonly #maxBytes: number;
  #buffer: Buffer = empty;
  #length = 0;

  /** The caller keeps records within `maxBytes`. */
  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  get length(): number {
    return this.#length;
  }

  /** What has been added so far. Later calls do not change it. */
  get bytes(): Buffer {
    return this.#length === 0 ? empty : this.#buffer.subarray(0, this.#length);
  }

  add(chunk: Buffer, start: number, end: number): void {
    const needed = this.#length + end - start;
    if (needed > this.#buffer.length) {
      // Doubling keeps a record that comes a byte at a time linear. A large one gets all its room at once, which takes no
      // memory until it is filled.
      const size = needed > maxBatchBytes ? this.#maxBytes : Math.min(needed * 2, this.#maxBytes);
      const grown = Buffer.allocUnsafeSlow(size);
      this.#buffer.copy(grown, 0, 0, this.#length);
      this.#buffer = grown;
    }
    this.#length += chunk.copy(this.#buffer, this.#length, start, end);
  }

  /** Adds the last piece, and gives the record's text or, if it is large, its UTF-8. The next record starts afresh. */
  finish(chunk: Buffer, start: number, end: number, what: string): string | Buffer {
    if (this.#length === 0 && end - start <= maxDecodedBytes) return decodeUtf8(chunk, what, start, end);
    this.add(chunk, start, end);
    const { bytes } = this;
    this.clear();
    return bytes.length <= maxDecodedBytes ? decodeUtf8(bytes, what) : requireUtf8(bytes, what);
  }

  clear(): void {
    this.#buffer = empty;
    this.#length = 0;
  }
}

export function decodeUtf8(bytes: Buffer, what: string, start = 0, end: number = bytes.length): string {
  const text = bytes.toString(undefined, start, end);
  // Bad bytes decode to this character, so text without it needs no check.
  if (text.includes("\ufffd")) requireUtf8(bytes.subarray(start, end), what);
  return text;
}

function requireUtf8(bytes: Buffer, what: string): Buffer {
  if (isUtf8(bytes)) return bytes;
  if (beginsAsUtf16(bytes[0], bytes[1])) throw utf16Refusal();
  throw new JournalError("bad_request", `${what} is not UTF-8; convert it, with iconv for example`);
}
