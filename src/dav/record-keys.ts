// A client sends a record again whenever it repeats an upload, or adds to a copy that it has uploaded before. So each
// record gets an idempotency key that stands for the copy it was written to and every record before it there. The same
// text written twice has two keys, and since the store keeps the keys they hold across restarts and servers.
import { createHmac } from "node:crypto";
import { countThatFit, type EntryText } from "../client/batcher.js";
import { maxBatchBytes, maxBatchEntries } from "../core/limits.js";
import type { DavCall } from "./dav-call.js";

/** 128 bits. */
const keyDigits = 32;

export interface UploadedRecords<Item> {
  /**
   * What the client's copy held before it was written to. Without it the upload is a file of the client's own, which
   * continues an earlier one only if it begins with all of that: two logs may well have the same first line.
   */
  base: string | undefined;
  records(): AsyncIterable<Item>;
  bytesOf(record: Item): string | Buffer;
  entriesOf(record: Item): AsyncIterable<EntryText> | Iterable<EntryText>;
  /** Whether the upload ends inside this record, which a later one may then have in another form. */
  isUnfinished?(record: Item): boolean;
  /** Called before anything is stored, if the upload continues no earlier one. It may throw to refuse the upload. */
  onFirstUpload?(): void;
  /** Sees each record that an earlier upload has stored. */
  onRepeat?: ((record: Item) => Promise<void>) | undefined;
}

export interface Keyed<Item> {
  key: string;
  byteLength: number;
  item: Item;
}

/** The token is the HMAC's key. The store does not have it, so a key is no help in guessing a secret that was redacted. */
export async function* withKeys<Item>(call: DavCall, upload: UploadedRecords<Item>): AsyncGenerator<Keyed<Item>> {
  let key = `${call.path}\n${upload.base ?? ""}\n`;
  for await (const item of upload.records()) {
    const bytes = upload.bytesOf(item);
    key = `dav:${createHmac("sha256", call.token).update(key).update(bytes).digest("hex").slice(0, keyDigits)}`;
    yield { key, byteLength: Buffer.byteLength(bytes), item };
  }
}

export function usedAmong({ findUsedKeys, journalId }: DavCall, keys: string[]): Promise<Set<string>> {
  if (!findUsedKeys) throw new Error("WebDAV is served only to tokens");
  return findUsedKeys(journalId, keys);
}

/** The cuts depend only on what comes before them, so a longer upload is cut where a shorter one was. */
export async function* inBatches<Item extends { byteLength: number }>(
  items: AsyncIterable<Item>,
): AsyncGenerator<Item[]> {
  const waiting: Item[] = [];
  let bytes = 0;
  for await (const item of items) {
    waiting.push(item);
    bytes += item.byteLength;
    if (waiting.length <= maxBatchEntries && bytes <= maxBatchBytes) continue;
    const batch = waiting.splice(0, countThatFit(waiting, 0));
    bytes = waiting[0]?.byteLength ?? 0;
    yield batch;
  }
  if (waiting.length > 0) yield waiting;
}
