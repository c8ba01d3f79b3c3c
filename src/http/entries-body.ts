import type { IncomingMessage } from "node:http";
import { JournalError } from "../core/errors.js";
import { ArraySplitter } from "../core/json/array-elements.js";
import { type Framed, RecordFramer } from "../core/json/framing.js";
import { maxBatchEntries, maxEntryBytes, tooLarge } from "../core/limits.js";
import { withRemedy } from "../core/mistakes.js";
import { Pacer } from "../core/pacer.js";
import { bodyTooLarge, cutShort, isGzipped } from "./request-body.js";
import type { Call } from "./route.js";

/** The margin is for the brackets and white space around an entry of the largest size. */
export const maxEntriesBodyBytes: number = maxEntryBytes + 1024;

const space = 0x20;
const openBracket = 0x5b;
const lastAsciiByte = 0x7f;

/** Cuts a body into entries as it arrives, so that it is held only once and no step takes long. */
export function readEntries({ request, bodyChunks }: Call): Promise<(string | Buffer)[]> {
  const body = new EntriesBody(/^application\/json\b(?!l)/i.test(request.headers["content-type"] ?? ""));
  return isGzipped(request.raw) ? readChunks(bodyChunks(), body) : readPlain(request.raw, body);
}

async function readChunks(chunks: AsyncIterable<Buffer>, body: EntriesBody): Promise<(string | Buffer)[]> {
  for await (const chunk of chunks) body.push(chunk);
  return body.end();
}

/** Most appends come this way, so it listens for events, which costs less than iterating. */
function readPlain(request: IncomingMessage, body: EntriesBody): Promise<(string | Buffer)[]> {
  return new Promise((resolve, reject) => {
    checkSize(Number(request.headers["content-length"] ?? 0));
    // After a refusal the rest of the body is read and dropped, so that the client can read the reply.
    const stopListening = (): void => void request.off("data", onData).off("end", onEnd).off("close", onClose);
    const attempt = (step: () => void): void => {
      try {
        step();
      } catch (error) {
        stopListening();
        reject(error);
      }
    };
    const pacer = new Pacer();
    const onData = (chunk: Buffer): void => {
      attempt(() => body.push(chunk));
      // Node would otherwise read megabytes from one socket before it turns to another.
      if (!pacer.isDue) return;
      request.pause();
      void pacer.pause().then(() => request.resume());
    };
    const onEnd = (): void => {
      stopListening();
      attempt(() => resolve(body.end()));
    };
    const onClose = (): void => reject(cutShort());
    if (request.destroyed) onClose();
    else request.on("data", onData).on("end", onEnd).on("close", onClose);
  });
}

/** An array is known by its first byte. A body that is declared as JSON may also be one object, laid out freely. */
class EntriesBody {
  readonly #framer: RecordFramer;
  readonly #entries: (string | Buffer)[] = [];
  #array: ArraySplitter | undefined;
  #hasBegun = false;
  #bytes = 0;

  constructor(isDeclaredJson: boolean) {
    this.#framer = new RecordFramer(maxEntryBytes, isDeclaredJson ? "objects" : "lines");
  }

  push(chunk: Buffer): void {
    this.#bytes += chunk.length;
    checkSize(this.#bytes);
    if (!this.#hasBegun) this.#begin(chunk);
    else if (this.#array) this.#array.push(chunk);
    else this.#take(this.#framer.push(chunk));
  }

  end(): (string | Buffer)[] {
    if (this.#array) return this.#array.end();
    this.#take(this.#framer.end());
    return this.#entries;
  }

  /** Whatever the body is, the framer checks that only white space and a byte order mark come before it. */
  #begin(chunk: Buffer): void {
    const start = chunk.findIndex((byte) => byte > space && byte <= lastAsciiByte);
    this.#hasBegun = start >= 0;
    if (chunk[start] !== openBracket) {
      this.#take(this.#framer.push(chunk));
      return;
    }
    if (start > 0) this.#take(this.#framer.push(chunk.subarray(0, start)));
    this.#take(this.#framer.end());
    this.#array = new ArraySplitter(maxEntriesBodyBytes);
    this.#array.push(chunk.subarray(start + 1));
  }

  #take({ records, failure }: Framed): void {
    const entries = this.#entries;
    if (entries.length + records.length > maxBatchEntries) throw tooLarge("the request", maxBatchEntries, "entries");
    for (const record of records) entries.push(record.bytes ?? record.text);
    if (!failure) return;
    const { error, line } = failure;
    const { message } = withRemedy(error, { text: "add ?ingest=log for lines of text" });
    throw new JournalError(error.code, `line ${line}: ${message}`, { entryIndex: entries.length });
  }
}

function checkSize(bytes: number): void {
  if (bytes > maxEntriesBodyBytes) throw bodyTooLarge(maxEntriesBodyBytes);
}
