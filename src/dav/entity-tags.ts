// An ETag says how many stored bytes a client's copy begins with, and which copy it is. Each whole read makes a new copy,
// so a client that sends its tag back can be told from another that has the same token and writes the same text.
import { randomBytes } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { Resource } from "./resource.js";

const copyIdBytes = 8;
const tagPattern = /^(?:W\/)?"(\d{1,15})-(\w+)(?:-([0-9a-f]{16}))?"$/;

export function newCopyId(): string {
  return randomBytes(copyIdBytes).toString("hex");
}

export function tagOfStored({ size, modifiedMs }: Resource, copyId?: string): string {
  return formatTag(size, String(modifiedMs), copyId);
}

/** The copy that was uploaded is not what is stored, so its tag matches no later read, and the client fetches anew. */
export function tagOfUpload(storedBytes: number, copyId: string | undefined): string {
  return formatTag(storedBytes, "upload", copyId);
}

/** Whether the tag is that of any copy of the file as it is now. */
export function isCurrent(tag: unknown, { size, modifiedMs }: Resource): tag is string {
  const found = tagPattern.exec(String(tag));
  return found?.[1] === String(size) && found[2] === String(modifiedMs);
}

/** How many stored bytes the uploading client has seen, if it says. */
export function bytesReadBy(headers: IncomingHttpHeaders): number | undefined {
  // Just after its own mkdir, davfs2 believes that the folder is empty and that it creates the file.
  if (headers["if-none-match"] === "*") return 0;
  const found = tagPattern.exec(headers["if-match"] ?? "");
  return found ? Number(found[1]) : undefined;
}

/** Which copy is being uploaded, if the client says. */
export function copyIdIn(headers: IncomingHttpHeaders): string | undefined {
  return tagPattern.exec(headers["if-match"] ?? "")?.[3];
}

function formatTag(storedBytes: number, version: string, copyId: string | undefined): string {
  return copyId ? `"${storedBytes}-${version}-${copyId}"` : `"${storedBytes}-${version}"`;
}
