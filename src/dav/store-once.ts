// A client sends a record again whenever it repeats an upload, or adds to a copy that it has uploaded before. So each
// record gets an idempotency key that stands for the copy it was written to and every record before it there. The same
// text written twice has two keys, and since the store keeps the keys they hold across restarts and servers.
import { createHmac } from "node:crypto";
import { countThatFit, type EntryText } from "../client/batcher.js";
import { hasCode } from "../core/errors.js";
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
  records: AsyncIterable<Item>;
  bytesOf(record: Item): string | Buffer;
  entriesOf(record: Item): AsyncIterable<EntryText> | Iterable<EntryText>;
  /** Whether the upload ends inside this record, which a later one may then have in another form. */
  isUnfinished?(record: Item): boolean;
  /** Called before anything is stored, if the upload continues no earlier one. It may throw to refuse the upload. */
  onFirstUpload?(): void;
  /** Sees each record that an earlier upload has stored. */
  onRepeat?: ((record: Item) => Promise<void>) | undefined;
}

type Keyed<Item> = { key: string; byteLength: number; item: Item };

/** Appends the entries of the records that are not stored yet, in order. */
export async function storeOnce<Item>(call: DavCall, upload: UploadedRecords<Item>): Promise<void> {
  const lifetime = call.lifetime();
  const hasKeyForEach = upload.base !== undefined;
  let isFirstGroup = true;
  for await (const group of inBatches(withKeys(call, upload))) {
    lifetime.throwIfAborted();
    const repeats = await countStored(call, group);
    if (isFirstGroup && repeats === 0) upload.onFirstUpload?.();
    isFirstGroup = false;
    for (const { item } of group.slice(0, repeats)) await upload.onRepeat?.(item);
    const fresh = group.slice(repeats);
    const finished = fresh.filter(({ item }) => !upload.isUnfinished?.(item));
    // The last finished record ends a batch and so has its key stored, where a file that has grown can continue.
    for (const records of [finished, fresh.slice(finished.length)]) {
      for await (const batch of inBatches(entriesOf(records, upload))) {
        lifetime.throwIfAborted();
        await append(call, batch, hasKeyForEach);
      }
    }
  }
}

/** The token is the HMAC's key. The store does not have it, so a key is no help in guessing a secret that was redacted. */
async function* withKeys<Item>(call: DavCall, upload: UploadedRecords<Item>): AsyncGenerator<Keyed<Item>> {
  let key = `${call.path}\n${upload.base ?? ""}\n`;
  for await (const item of upload.records) {
    const bytes = upload.bytesOf(item);
    key = `dav:${createHmac("sha256", call.token).update(key).update(bytes).digest("hex").slice(0, keyDigits)}`;
    yield { key, byteLength: Buffer.byteLength(bytes), item };
  }
}

/** An agent's event can give several entries. The last gets the record's own key, which so means that all are stored. */
async function* entriesOf<Item>(
  records: Keyed<Item>[],
  upload: UploadedRecords<Item>,
): AsyncGenerator<Keyed<EntryText>> {
  for (const { key, item } of records) {
    let previous: EntryText | undefined;
    let count = 0;
    for await (const entry of upload.entriesOf(item)) {
      if (previous) yield { key: `${key}.${count++}`, byteLength: previous.byteLength, item: previous };
      previous = entry;
    }
    if (previous) yield { key, byteLength: previous.byteLength, item: previous };
  }
}

/** The cuts depend only on what comes before them, so a longer upload is cut where a shorter one was. */
async function* inBatches<Item extends { byteLength: number }>(items: AsyncIterable<Item>): AsyncGenerator<Item[]> {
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

/** Records are stored in order, so a used key vouches for all before it. */
async function countStored({ findUsedKeys, journalId }: DavCall, keyed: { key: string }[]): Promise<number> {
  if (!findUsedKeys) throw new Error("WebDAV is served only to tokens");
  const keys = keyed.map(({ key }) => key);
  const used = await findUsedKeys(journalId, keys);
  return keys.findLastIndex((key) => used.has(key)) + 1;
}

/** Two uploads that race to store the same record clash on its key, and the loser goes on after what the winner stored. */
async function append(call: DavCall, batch: Keyed<EntryText>[], hasKeyForEach: boolean): Promise<void> {
  let rest = batch;
  while (rest.length > 0) {
    const keys = (hasKeyForEach ? rest : rest.slice(-1)).map(({ key }) => key);
    const entries = rest.map(({ item }) => item.bytes ?? item.text);
    try {
      await call.api.append(call.journalId, { entries, idempotencyKey: keys[0] as string, furtherKeys: keys.slice(1) });
      return;
    } catch (error) {
      const stored = hasCode(error, "conflict") ? await countStored(call, rest) : 0;
      if (stored === 0) throw error;
      rest = rest.slice(stored);
    }
  }
}
