import { tooLarge } from "../core/limits.js";
import { newline } from "../core/lines.js";
import { rechunk } from "../core/rechunk.js";
import { cutShort } from "../http/request-body.js";
import type { DavCall } from "./dav-call.js";

/** The body is kept, and later cut into records, in chunks of this size, so that no step takes long. */
const chunkBytes = 64 * 1024;
const comparedBytes = 1024 * 1024;

/** An upload that has arrived whole. */
export interface Upload {
  /** How many bytes at its start are the journal's first lines, and how many lines those are. */
  storedBytes: number;
  storedLines: number;
  /** What follows them. */
  chunks: Buffer[];
}

/** Reads a range of the stored bytes. It is short only at their end. */
type ReadStored = (offset: number, length: number) => Promise<Buffer>;

/**
 * Reads a PUT to its end, so that one which is damaged or cut short stores nothing. The stored lines at its start are
 * compared as they come and not kept, so there may be any number. The rest may have `maxBytes`.
 */
export async function readUpload(call: DavCall, maxBytes: number, readStored?: ReadStored): Promise<Upload> {
  const lifetime = call.lifetime();
  const upload: Upload = { storedBytes: 0, storedLines: 0, chunks: [] };
  let isAllStored = readStored !== undefined;
  let offset = 0;
  for await (const piece of rechunk(call.bodyChunks(), comparedBytes)) {
    lifetime.throwIfAborted();
    let linesEnd = 0;
    if (readStored && isAllStored && piece.length > 0) {
      const sameBytes = commonLength(piece, await readStored(offset, piece.length));
      isAllStored = sameBytes === piece.length;
      linesEnd = piece.subarray(0, sameBytes).lastIndexOf(newline) + 1;
    }
    if (linesEnd > 0) {
      upload.storedBytes = offset + linesEnd;
      upload.storedLines += countLines(piece.subarray(0, linesEnd));
      upload.chunks = [];
    }
    offset += piece.length;
    if (offset - upload.storedBytes > maxBytes) throw tooLarge("what is new in the upload", maxBytes, "bytes");
    call.holdBytes(offset - upload.storedBytes + comparedBytes);
    for (let start = linesEnd; start < piece.length; start += chunkBytes)
      upload.chunks.push(piece.subarray(start, start + chunkBytes));
  }
  // Finder sends a body in chunks and states its length here. Some proxies pass on only a part of such a body.
  const expectedBytes = call.request.headers["x-expected-entity-length"];
  if (expectedBytes !== undefined && Number(expectedBytes) !== offset) throw cutShort();
  return upload;
}

function commonLength(one: Buffer, other: Buffer): number {
  if (one.subarray(0, other.length).equals(other)) return other.length;
  let length = 0;
  while (one[length] === other[length]) length++;
  return length;
}

function countLines(bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(newline); at >= 0; at = bytes.indexOf(newline, at + 1)) count++;
  return count;
}
