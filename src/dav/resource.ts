import type { Stat } from "../namespace/namespace.js";
import { type DavCall, uid } from "./dav-call.js";
import { checkServed, writableAt } from "./paths.js";
import { positionLine } from "./position-line.js";

/** Whatever a file holds, a browser gets a download that cannot run. */
export const fileType = "application/octet-stream";

/** A file or folder as WebDAV shows it. */
export interface Resource extends Pick<Stat, "kind" | "size" | "modifiedMs"> {
  /** Set for a file that reads otherwise than on a mount. */
  content?: Buffer;
}

export async function describe({ session, api, journalId }: DavCall, path: string): Promise<Resource> {
  checkServed(path);
  if (writableAt(path)?.kind !== "ingest") return session.namespace.stat(uid, path);
  const head = await api.getHead(journalId);
  const content = positionLine(head.seq);
  // Its time stands still, or a write to any other file of the journal would look like a rival's change to this one.
  return { kind: "file", size: content.length, modifiedMs: Date.parse(head.created_at), content };
}

export function httpDate(ms: number): string {
  return new Date(ms).toUTCString();
}
