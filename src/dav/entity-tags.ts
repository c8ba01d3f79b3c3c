// The ETag of `entries` says how many stored bytes a client's copy begins with.
import type { Resource } from "./resource.js";

export function tagOfStored({ size, modifiedMs }: Resource): string {
  return `"${size}-${modifiedMs}"`;
}

/** The copy that was uploaded is not what is stored, so its tag matches no later read, and the client fetches anew. */
export function tagOfUpload(storedBytes: number): string {
  return `"${storedBytes}-upload"`;
}

export function storedBytesOf(tag: string | undefined): number | undefined {
  const found = /^(?:W\/)?"(\d{1,15})-\w+"$/.exec(tag ?? "");
  return found ? Number(found[1]) : undefined;
}
