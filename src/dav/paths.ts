import { type Format, formats } from "../agents/formats.js";
import { channelFileName } from "../client/mount-channel.js";
import { JournalError, quote } from "../core/errors.js";

export const davRoot = "/dav";
/** No path of the namespace is near this long. */
const maxPathChars = 1024;

/** These keep state for each open, which WebDAV does not have. */
const unservedPaths = ["/clone", "/index", `/${channelFileName}`];

export type WritableFile = { kind: "entries" | "ctl" } | { kind: "ingest"; format: Format };

/** The namespace's path for a request's URL. */
export function pathOfUrl(url: string): string {
  // A proxy may pass on the whole address.
  const target = url.replace(/^https?:\/\/[^/]*/i, "");
  const encoded = (target.split("?", 1)[0] as string).split("/").slice(2);
  const names = encoded.filter((name) => name !== "").map(decodeURIComponent);
  const path = `/${names.join("/")}`;
  if (path.length > maxPathChars || names.some((name) => name.includes("/")))
    throw new JournalError("bad_request", "the path is malformed");
  return path;
}

export function hrefOf(path: string, isFolder: boolean): string {
  const href = davRoot + path.split("/").map(encodeURIComponent).join("/");
  return isFolder && path !== "/" ? `${href}/` : href;
}

/** A read of `follow` never ends, and a client fetches a whole file before it shows any of it. */
export function isServed(path: string): boolean {
  return !unservedPaths.includes(path) && !/^\/[^/]+\/follow$/.test(path);
}

export function checkServed(path: string): void {
  if (isServed(path)) return;
  throw new JournalError("not_found", `${quote(path)} is not served over WebDAV; use the HTTP API for it`);
}

export function writableAt(path: string): WritableFile | undefined {
  const inJournal = path.split("/").slice(2).join("/");
  if (inJournal === "entries" || inJournal === "ctl") return { kind: inJournal };
  const format = formats.find((known) => inJournal === `ingest/${known}`);
  return format && { kind: "ingest", format };
}

/** What Finder and Explorer try to leave in each folder that they show. */
export function isClientLitter(path: string): boolean {
  return /\/(?:\._[^/]*|\.DS_Store|desktop\.ini|Thumbs\.db)$/i.test(path);
}
