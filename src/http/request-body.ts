import type { IncomingMessage } from "node:http";
import { createGunzip } from "node:zlib";
import { JournalError, quote } from "../core/errors.js";
import { tooLarge } from "../core/limits.js";

const unpackStepBytes = 64 * 1024;
/** Where only a quota limits a body, a few megabytes could fill the disk. Real logs shrink far less than this. */
const maxRatio = 250;
const anyRatioBytes = 64 * 1024 * 1024;

export interface BodyLimits {
  /** On the bytes once they are unpacked. */
  maxBytes: number;
  /** Told how many bytes have been unpacked so far. It may throw, to refuse the rest. */
  onUnpacked?: ((totalBytes: number) => void) | undefined;
}

/** The one bad request that HTTP has a status of its own for. */
export class UnsupportedEncoding extends JournalError {
  constructor(encoding: string) {
    super("bad_request", `the Content-Encoding ${quote(encoding)} is not supported; send gzip, or the plain bytes`);
  }
}

/** Throws if the body is in any encoding but gzip. */
export function isGzipped({ headers }: IncomingMessage): boolean {
  const given = headers["content-encoding"];
  if (given === undefined) return false;
  const hasBody = headers["transfer-encoding"] !== undefined || Number(headers["content-length"]) > 0;
  const names = given.split(",").map((name) => name.trim().toLowerCase());
  const encoding = names.filter((name) => name !== "" && name !== "identity").join();
  if (encoding === "" || !hasBody) return false;
  if (encoding === "gzip" || encoding === "x-gzip") return true;
  throw new UnsupportedEncoding(given);
}

/**
 * A request's body as its sender meant it: unpacked, a step at a time and only as fast as it is taken. A damaged body
 * may throw after its last chunk, so act on none before the end.
 */
export async function* bodyChunks(request: IncomingMessage, limits: BodyLimits): AsyncGenerator<Buffer> {
  const isPacked = isGzipped(request);
  let bytes = 0;
  try {
    const chunks = isPacked ? gunzipped(request, limits.maxBytes) : request.iterator({ destroyOnReturn: false });
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > limits.maxBytes) throw bodyTooLarge(limits.maxBytes);
      if (isPacked) limits.onUnpacked?.(bytes);
      yield chunk;
    }
  } catch (cause) {
    throw cause instanceof JournalError ? cause : cutShort(cause);
  } finally {
    // After a refusal the rest is read and dropped, still packed, so that the client can read the reply.
    request.resume();
  }
}

/** It pipes by hand, since `pipeline` would destroy the connection along with a bad body. */
async function* gunzipped(request: IncomingMessage, maxBytes: number): AsyncGenerator<Buffer> {
  if (request.destroyed) throw cutShort();
  const gunzip = createGunzip({ chunkSize: unpackStepBytes });
  let packedBytes = 0;
  const onData = (chunk: Buffer): void => {
    packedBytes += chunk.length;
    // Any amount of gzip can unpack to nothing.
    if (packedBytes > 2 * maxBytes) gunzip.destroy(bodyTooLarge(maxBytes));
  };
  const onClose = (): void => {
    if (!request.readableEnded) gunzip.destroy(cutShort());
  };
  request.on("data", onData).on("close", onClose).pipe(gunzip);
  try {
    let unpackedBytes = 0;
    for await (const chunk of gunzip) {
      unpackedBytes += chunk.length;
      if (unpackedBytes > Math.max(anyRatioBytes, maxRatio * packedBytes)) throw tooTightlyPacked();
      yield chunk;
    }
    // zlib stops silently at a zero byte after the stream, and what follows would be lost.
    if (gunzip.bytesWritten < packedBytes) throw new Error("there are bytes after its end");
  } catch (error) {
    if (error instanceof JournalError) throw error;
    throw new JournalError("bad_request", `the body is not valid gzip: ${(error as Error).message}`);
  } finally {
    request.off("data", onData).off("close", onClose).unpipe(gunzip);
  }
}

function tooTightlyPacked(): JournalError {
  return new JournalError(
    "payload_too_large",
    `the body unpacks to over ${anyRatioBytes} bytes and ${maxRatio} times its size; send it without gzip`,
  );
}

export function bodyTooLarge(maxBytes: number): JournalError {
  return tooLarge("the request's body", maxBytes, "bytes");
}

export function cutShort(cause?: unknown): JournalError {
  return new JournalError("bad_request", "the request was cut short", { cause });
}
