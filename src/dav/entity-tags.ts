// The ETag of `entries` says how many stored bytes a client's copy begins with.
import type { IncomingHttpHeaders } from "node:http";
import type { Resource } from "./resource.js";

export function tagOfStored({ size, modifiedMs }: Resource): string {
  return `"${size}-${modifiedMs}"`;
}

/** The copy that was uploaded is not what is stored, so its tag matches no later read, and the client fetches anew. */
export function tagOfUpload(storedBytes: number): string {
  return `"${storedBytes}-upload"`;
}

/** How many stored bytes the uploading client has seen, if it says. */
export function bytesReadBy(headers: IncomingHttpHeaders): number | undefined {
  // Just after its own mkdir, davfs2 believes that the folder is empty and that it creates the file.
  if (headers["if-none-match"] === "*") return 0;
  const found = /^(?:W\/)?"(\d{1,15})-\w+"$/.exec(headers["if-match"] ?? "");
  return found ? Number(found[1]) : undefined;
}
