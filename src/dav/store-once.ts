import type { EntryText } from "../client/batcher.js";
import { hasCode } from "../core/errors.js";
import type { DavCall } from "./dav-call.js";
import { copyIdIn } from "./entity-tags.js";
import { findOwnFile } from "./own-file.js";
import { inBatches, type Keyed, type UploadedRecords, usedAmong, withKeys } from "./record-keys.js";

/** An upload's records with their keys, and what is known of them beforehand. */
interface Plan<Item> {
  records: AsyncIterable<Keyed<Item>>;
  storedRecords?: number;
  /** A key that the first append marks as used. */
  mark?: string | undefined;
  /** If set, records that are stored already count as this upload's only if `mark` is used. */
  needsMark?: boolean;
}

/** Appends the entries of the records that are not stored yet, in order. */
export async function storeOnce<Item>(call: DavCall, upload: UploadedRecords<Item>): Promise<void> {
  const copyId = copyIdIn(call.request.headers);
  if (upload.base === undefined) await store(call, upload, await findOwnFile(call, upload));
  else if (copyId === undefined) await store(call, upload, { records: withKeys(call, upload) });
  else await storeCopy(call, upload, copyId);
}

/** A client can lose its copy's id between two uploads, so the keys leave that out unless another copy has taken them. */
async function storeCopy<Item>(call: DavCall, upload: UploadedRecords<Item>, copyId: string): Promise<void> {
  const first = await withKeys(call, upload).next();
  if (first.done) return;
  const mark = `${first.value.key}:${copyId}`;
  if (await store(call, upload, { records: withKeys(call, upload), mark, needsMark: true })) return;
  await store(call, upload, { records: withKeys(call, { ...upload, base: `${upload.base} ${copyId}` }) });
}

/** False if the plan's keys are another copy's. Nothing is stored then. */
async function store<Item>(call: DavCall, upload: UploadedRecords<Item>, plan: Plan<Item>): Promise<boolean> {
  const lifetime = call.lifetime();
  const hasKeyForEach = upload.base !== undefined;
  const isAnothers = async (key: string): Promise<boolean> =>
    plan.needsMark === true && (await usedAmong(call, [key])).size === 0;
  let { mark } = plan;
  let position = 0;
  for await (const group of inBatches(plan.records)) {
    lifetime.throwIfAborted();
    const known = (plan.storedRecords ?? 0) - position;
    const repeats = known >= group.length ? group.length : Math.max(known, await countStored(call, group));
    if (position === 0 && repeats === 0) upload.onFirstUpload?.();
    position += group.length;
    if (mark && repeats > Math.max(known, 0)) {
      if (await isAnothers(mark)) return false;
      mark = undefined;
    }
    for (const { item } of group.slice(0, repeats)) await upload.onRepeat?.(item);
    const fresh = group.slice(repeats);
    const finished = fresh.filter(({ item }) => !upload.isUnfinished?.(item));
    // The last finished record ends a batch and so has its key stored, where a file that has grown can continue.
    for (const records of [finished, fresh.slice(finished.length)]) {
      for await (const batch of inBatches(entriesOf(records, upload))) {
        lifetime.throwIfAborted();
        let taken = await append(call, batch, hasKeyForEach, mark);
        if (mark && taken > 0 && (await isAnothers(mark))) return false;
        mark = undefined;
        while (taken > 0 && taken < batch.length) {
          batch.splice(0, taken);
          taken = await append(call, batch, hasKeyForEach);
        }
      }
    }
  }
  return true;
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

/** Records are stored in order, so a used key vouches for all before it. */
async function countStored(call: DavCall, keyed: { key: string }[]): Promise<number> {
  const keys = keyed.map(({ key }) => key);
  const used = await usedAmong(call, keys);
  return keys.findLastIndex((key) => used.has(key)) + 1;
}

/**
 * Gives 0 once it has stored the batch. Two uploads that race to store the same record clash on its key: the loser
 * stores nothing, and is told how many of its entries the winner has stored.
 */
async function append(
  call: DavCall,
  batch: Keyed<EntryText>[],
  hasKeyForEach: boolean,
  mark?: string,
): Promise<number> {
  const [idempotencyKey = "", ...furtherKeys] = (hasKeyForEach ? batch : batch.slice(-1)).map(({ key }) => key);
  if (mark) furtherKeys.push(mark);
  const entries = batch.map(({ item }) => item.bytes ?? item.text);
  try {
    const { idempotent } = await call.api.append(call.journalId, { entries, idempotencyKey, furtherKeys });
    return idempotent ? batch.length : 0;
  } catch (error) {
    const taken = hasCode(error, "conflict") ? await countStored(call, batch) : 0;
    if (taken === 0) throw error;
    return taken;
  }
}
