import { setImmediate as yieldToLoop } from "node:timers/promises";

/** Bytes that nobody comes for must not stay with an idle handle. */
const keptMs = 1000;

/** Fetches the bytes that a reader will want next while it is busy with the last. */
export class ReadAhead {
  readonly #fetch: (start: number, end: number) => Promise<Buffer>;
  #next: { start: number; end: number; bytes: Promise<Buffer | undefined>; expiry: NodeJS.Timeout } | undefined;

  constructor(fetch: (start: number, end: number) => Promise<Buffer>) {
    this.#fetch = fetch;
  }

  expect(start: number, end: number): void {
    this.#drop();
    // The reply to the last read goes out first. A failure is met again if the bytes are wanted.
    const bytes = yieldToLoop()
      .then(() => this.#fetch(start, end))
      .catch(() => undefined);
    this.#next = { start, end, bytes, expiry: setTimeout(() => this.#drop(), keptMs).unref() };
  }

  async read(start: number, end: number): Promise<Buffer> {
    const next = this.#next;
    this.#drop();
    const bytes = next?.start === start && next.end === end ? await next.bytes : undefined;
    // Short bytes met the end of the journal, which may have moved since.
    return bytes?.length === end - start ? bytes : this.#fetch(start, end);
  }

  #drop(): void {
    clearTimeout(this.#next?.expiry);
    this.#next = undefined;
  }
}
