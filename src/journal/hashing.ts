import { hash } from "node:crypto";
import canonicalize from "canonicalize";

export function sha256(data: string | Buffer): string {
  return `sha256:${hash("sha256", data)}`;
}

/** RFC 8785, for the documents that we build ourselves. */
export function canonicalDocument(document: object): string {
  return canonicalize(document) as string;
}
