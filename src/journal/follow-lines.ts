import type { EntryPage, JournalApi } from "./api.js";
import { JournalError } from "./errors.js";
import { maxPageItems } from "./limits.js";

export interface FollowOptions {
  afterSeq?: number | undefined;
  limit?: number | undefined;
  /** Wait for more entries, until the journal is closed. Otherwise the end is the head at the start. */
  follow?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

/** Pages of whole stored lines. The next page is fetched while the caller handles this one. */
export async function* followLines(
  api: JournalApi,
  journalId: string,
  options: FollowOptions = {},
): AsyncGenerator<Buffer> {
  const { follow, signal } = options;
  let seq = options.afterSeq ?? 0;
  const lastWanted = seq + (options.limit ?? Number.POSITIVE_INFINITY);
  for (let head = await api.getHead(journalId); ; head = await api.waitForHead(journalId, seq, signal)) {
    const end = Math.min(head.seq, lastWanted);
    const fetchNext = (): Promise<EntryPage> | undefined =>
      seq < end ? api.readEntries(journalId, { afterSeq: seq, limit: Math.min(end - seq, maxPageItems) }) : undefined;
    for (let next = fetchNext(); next; ) {
      const page = await next;
      if (page.count === 0)
        throw new JournalError("storage_inconsistency", `journal ${journalId} no longer has entry ${seq + 1}`);
      seq += page.count;
      next = fetchNext();
      // Its failure is met above, unless the caller stops first.
      next?.catch(() => {});
      signal?.throwIfAborted();
      yield page.lines;
    }
    if (!follow || head.closed || seq >= lastWanted) return;
  }
}
