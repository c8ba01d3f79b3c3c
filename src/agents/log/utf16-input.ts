import { TextDecoder } from "node:util";

const empty = Buffer.alloc(0);
const encodingsByMark: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };

/** Turns a stream that begins with UTF-16's byte order mark, as PowerShell writes it, into UTF-8. Any other passes. */
export class Utf16Input {
  /** What has come while it is too short to tell. Undefined from then on. */
  #start: Buffer | undefined = empty;
  #decoder: TextDecoder | undefined;

  push(chunk: Buffer): Buffer {
    let bytes = chunk;
    if (this.#start) {
      bytes = Buffer.concat([this.#start, chunk]);
      const mark = bytes.toString("hex", 0, 2);
      this.#start = ["", "ff", "fe"].includes(mark) ? bytes : undefined;
      if (this.#start) return empty;
      const encoding = encodingsByMark[mark];
      if (encoding) this.#decoder = new TextDecoder(encoding);
    }
    return this.#decoder ? Buffer.from(this.#decoder.decode(bytes, { stream: true })) : bytes;
  }

  end(): Buffer {
    return this.#decoder ? Buffer.from(this.#decoder.decode()) : (this.#start ?? empty);
  }
}
