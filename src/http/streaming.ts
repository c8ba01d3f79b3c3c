import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import parseRange from "range-parser";
import { JournalError } from "../core/errors.js";
import type { Call } from "./route.js";

/** What range-parser gives in place of ranges. */
const unsatisfiableRange = -1;
const malformedRange = -2;

const heartbeat = " ";
/** The first heartbeat fixes the status at 200, so it comes only after an unreachable store would have failed the call. */
const heartbeatMs = 22_000;

/**
 * Sends chunks as fast as the client takes them. A failure before the first is an ordinary error reply. A later
 * one cuts the connection, so that it cannot pass for the end.
 */
export async function streamed({ reply }: Call, chunks: AsyncIterable<Buffer>): Promise<Readable | Buffer> {
  const rest = chunks[Symbol.asyncIterator]();
  const first = await rest.next();
  if (first.done) return Buffer.alloc(0);
  // This turns off nginx's buffering, which would delay small chunks.
  reply.header("x-accel-buffering", "no");
  const body = Readable.from({ [Symbol.asyncIterator]: () => rest }, { objectMode: false });
  if (first.value.length > 0) body.unshift(first.value);
  // A follower learns at once that it is connected, though it may get nothing for a long time.
  else reply.raw.once("pipe", () => reply.raw.flushHeaders());
  return body;
}

/** Lets the client of a download pause for any time. TCP notices a client that has gone, and the next request has the timeout again. */
export function allowPauses({ reply }: Call): void {
  reply.raw.socket?.setTimeout?.(0);
}

/** JSON that may take minutes. Spaces go ahead of it, by which a client can tell a busy server from a dead one. */
export async function slowJson(
  call: Call,
  work: (lifetime: AbortSignal) => Promise<unknown>,
): Promise<string | Readable | Buffer> {
  const signal = call.lifetime();
  const json = work(signal).then((result) => JSON.stringify(result));
  const nextPiece = (): Promise<string> => {
    const beat = sleep(heartbeatMs, heartbeat, { signal }).catch(() => json);
    return Promise.race([json, beat]);
  };
  async function* pieces(): AsyncGenerator<Buffer> {
    let piece = heartbeat;
    while (piece === heartbeat) {
      yield Buffer.from(piece);
      piece = await nextPiece();
    }
    yield Buffer.from(piece);
  }
  const first = await nextPiece();
  return first === heartbeat ? streamed(call, pieces()) : first;
}

/** Answers with all of something that is `size` bytes long, or with the range that the request asks for. */
export async function ranged(
  call: Call,
  size: number,
  read: (offset: number, length: number) => AsyncIterable<Buffer>,
): Promise<Readable | Buffer> {
  const { request, reply } = call;
  const ranges = request.headers.range === undefined ? undefined : parseRange(size, request.headers.range);
  if (ranges === unsatisfiableRange) {
    reply.code(416).header("content-range", `bytes */${size}`);
    return Buffer.alloc(0);
  }
  if (ranges === malformedRange || (ranges && (ranges.type !== "bytes" || ranges.length > 1))) {
    throw new JournalError("bad_request", "Range must be one range of bytes, such as bytes=0-999");
  }
  const { start, end } = ranges?.[0] ?? { start: 0, end: size - 1 };
  const body = await streamed(call, read(start, end + 1 - start));
  if (ranges) reply.code(206).header("content-range", `bytes ${start}-${end}/${size}`);
  reply.header("accept-ranges", "bytes").header("content-length", end + 1 - start);
  return body;
}
