import type { Readable } from "node:stream";
import { JournalError } from "../core/errors.js";
import { allowPauses, ranged } from "../http/streaming.js";
import type { OpenFile } from "../namespace/namespace.js";
import { type DavCall, uid } from "./dav-call.js";
import { isCurrent, newCopyId, tagOfStored } from "./entity-tags.js";
import { writableAt } from "./paths.js";
import { describe, httpDate, type Resource } from "./resource.js";

const pieceBytes = 1024 * 1024;
const readMode = { write: false, append: false, truncate: false };
const folderText = "This is a WebDAV folder. Open its address in a WebDAV client, with a token as the password.\n";

/** Answers GET and HEAD. */
export async function get(call: DavCall): Promise<string | Buffer | Readable | undefined> {
  const { request, reply, session, path } = call;
  const resource = await describe(call, path);
  if (resource.kind === "directory") {
    reply.type("text/plain; charset=utf-8");
    return folderText;
  }
  const file = await session.namespace.open(uid, path, readMode);
  if (reply.raw.destroyed) file.release();
  else reply.raw.once("close", () => file.release());

  const kind = writableAt(path)?.kind;
  const isEntries = kind === "entries";
  const { "if-none-match": cachedTag, "if-range": rangeTag } = request.headers;
  const isCached = isEntries && isCurrent(cachedTag, resource);
  const isContinued = isEntries && isCurrent(rangeTag, resource);
  if (rangeTag !== undefined && !isContinued) request.headers.range = undefined;
  const makesCopy = request.method === "GET" && request.headers.range === undefined;

  reply.header("last-modified", httpDate(resource.modifiedMs));
  // A date is never enough for a 304, since a journal can grow many times in a second.
  if (isCached) return void reply.header("etag", cachedTag).code(304).send();
  if (isContinued) reply.header("etag", rangeTag);
  else if (isEntries || kind === "ingest")
    reply.header("etag", tagOfStored(resource, makesCopy ? newCopyId() : undefined));
  if (request.method === "HEAD") {
    return void reply.headers({ "content-length": resource.size, "accept-ranges": "bytes" }).send();
  }

  const whole = isEntries ? undefined : await readIfSmall(file, resource);
  if (whole) return ranged(call, whole.length, (offset, length) => only(whole.subarray(offset, offset + length)));
  const body = await ranged(call, resource.size, (offset, length) => pieces(file, offset, length, call.lifetime()));
  allowPauses(call);
  return body;
}

/** A file such as `head` can change its length between a stat and a read, so it is measured by what was read. */
async function readIfSmall(file: OpenFile, { size, content }: Resource): Promise<Buffer | undefined> {
  if (content || size >= pieceBytes) return content;
  const bytes = await file.read(0, pieceBytes);
  return bytes.length < pieceBytes ? bytes : undefined;
}

async function* only(bytes: Buffer): AsyncGenerator<Buffer> {
  yield bytes;
}

async function* pieces(file: OpenFile, start: number, length: number, lifetime: AbortSignal): AsyncGenerator<Buffer> {
  const end = start + length;
  let offset = start;
  while (offset < end) {
    lifetime.throwIfAborted();
    const piece = await file.read(offset, Math.min(pieceBytes, end - offset));
    if (piece.length === 0) throw new JournalError("conflict", "the file became shorter while it was read");
    offset += piece.length;
    yield piece;
  }
}
