import { tooLarge } from "../journal/limits.js";

/** Bounds the bytes that all handles together keep between calls. */
export class ByteBudget {
  readonly #maxBytes: number;
  readonly #held = new Map<object, number>();
  #usedBytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** Sets how much `holder` keeps, or throws and changes nothing. Keeping less always succeeds. */
  hold(holder: object, bytes: number): void {
    const usedBytes = this.#usedBytes - (this.#held.get(holder) ?? 0) + bytes;
    if (usedBytes > this.#maxBytes) throw tooLarge("the data buffered for all open files", this.#maxBytes, "bytes");
    this.#usedBytes = usedBytes;
    if (bytes > 0) this.#held.set(holder, bytes);
    else this.#held.delete(holder);
  }
}
