// An upload with no base is a file of the client's own. It continues an earlier one only if it begins with all of that.
// So only the record that ends an upload keeps its plain key. The others' keys also name the file, which lets a failed
// upload go on, and keeps two files apart however many lines they share.
import type { DavCall } from "./dav-call.js";
import { inBatches, type Keyed, type UploadedRecords, usedAmong, withKeys } from "./record-keys.js";

export interface OwnFile<Item> {
  records: AsyncIterable<Keyed<Item>>;
  /** How many of them were in an upload that was stored whole. */
  storedRecords: number;
  /** A key for the first append to mark as used, by which a later upload finds this one if it fails. */
  mark: string | undefined;
}

export async function findOwnFile<Item>(call: DavCall, upload: UploadedRecords<Item>): Promise<OwnFile<Item>> {
  const lifetime = call.lifetime();
  let count = 0;
  let storedRecords = 0;
  let endKey = "";
  let endsAt = 0;
  let failedEndKey: string | undefined;
  for await (const group of inBatches(withKeys(call, upload))) {
    lifetime.throwIfAborted();
    const used = await usedAmong(
      call,
      group.flatMap(({ key }) => [key, markOf(key)]),
    );
    for (const { key, item } of group) {
      count++;
      if (!upload.isUnfinished?.(item)) [endKey, endsAt] = [key, count];
      if (used.has(markOf(key))) failedEndKey = key;
      if (!used.has(key)) continue;
      storedRecords = count;
      failedEndKey = undefined;
    }
  }
  const name = failedEndKey ?? endKey;
  async function* records(): AsyncGenerator<Keyed<Item>> {
    for await (const record of withKeys(call, upload)) {
      const isEnd = record.key === endKey || upload.isUnfinished?.(record.item);
      yield isEnd ? record : { ...record, key: `${record.key}:${name}` };
    }
  }
  const isNew = failedEndKey === undefined && endsAt > storedRecords;
  return { records: records(), storedRecords, mark: isNew ? markOf(endKey) : undefined };
}

function markOf(endKey: string): string {
  return `${endKey}:begun`;
}
