import { setImmediate } from "node:timers/promises";
import type { JournalApi } from "../core/api.js";
import { hasCode, type JournalError } from "../core/errors.js";
import { newSpoolKey } from "../core/ids.js";
import { maxBatchEntries } from "../core/limits.js";
import { splitLines } from "../core/lines.js";
import type { Head } from "../core/schemas/journal.js";
import type { JournalRow, Queue, WriteOutline } from "./queue.js";
import { isTrouble } from "./server-link.js";
import { lastSeenHead } from "./spooled-heads.js";
import { Uploads } from "./uploads.js";

/** Proxies commonly refuse a body of over 1 MiB, and joining small writes must not make one. */
const maxJoinedBytes = 900 * 1024;

/** One request: the writes of a journal from `first` through the id `through`. */
interface Parcel {
  first: WriteOutline;
  through: number;
  key: string;
  /** An append's entries, or else the one line of its request. */
  lines: Buffer[];
}

/** The server has taken the request, and perhaps said how far the journal has got, or it has refused it. */
type Answer = { progress?: Partial<Head> | undefined; refusal?: JournalError };

export interface Stretch {
  /** Whether another request may follow the one that ends with this write. */
  mayGoOn(through: number): boolean;
  onDelivered(): void;
}

export interface Delivery {
  /** How many writes the server took. */
  count: number;
  refusal?: string;
}

/**
 * Sends a journal's next request, and with a `stretch` more of its backlog. It rejects if a later try may succeed. The
 * caller holds the lease.
 *
 * Only one request is under way at a time, which keeps the order. Meanwhile the one before is taken off the disk, and the
 * one after is packed.
 */
export async function deliverNext(
  queue: Queue,
  api: JournalApi,
  journal: JournalRow,
  stretch?: Stretch,
): Promise<Delivery> {
  let parcel = await packParcel(queue, journal, queue.next(journal, 1)[0]);
  let count = 0;
  let noteEarlier = async (): Promise<number> => 0;
  while (parcel) {
    const sent: Parcel = parcel;
    const sending = answerTo(send(queue, api, journal.target ?? journal.journal_id, sent), sent.first);
    const packing: Promise<Parcel | undefined> | undefined = stretch?.mayGoOn(sent.through)
      ? packFollowing(queue, journal, sent)
      : undefined;
    const noting = noteEarlier();
    // A failure must not give the lease back while any of these is still at work.
    await Promise.allSettled([sending, packing, noting]);
    const { progress, refusal } = await sending;
    count += await noting;
    if (refusal) return { count, refusal: await keepRefused(queue, journal, sent.first, refusal) };
    noteEarlier = () => noteDelivered(queue, journal, sent, progress).finally(stretch?.onDelivered);
    // If the disk is full, taking this request off it makes the room that the next one needs.
    parcel = await packing?.catch(() => undefined);
  }
  return { count: count + (await noteEarlier()) };
}

async function answerTo(sending: Promise<Answer["progress"]>, first: WriteOutline): Promise<Answer> {
  try {
    return { progress: await sending };
  } catch (error) {
    if (isTrouble(error)) throw error;
    return meansDone(error, first) ? {} : { refusal: error as JournalError };
  }
}

/** Gives the number of writes. */
function noteDelivered(
  queue: Queue,
  journal: JournalRow,
  { first, through }: Parcel,
  progress: Answer["progress"],
): Promise<number> {
  return queue.file.commit(() => {
    for (const hash of attachmentsOf(first)) new Uploads(queue).remove(hash);
    const count = queue.remove(journal, first.id, through);
    const now = queue.findJournal(journal.journal_id) as JournalRow;
    // What was known of a journal whose writes went elsewhere says nothing about it any more.
    if (now.target !== null && now.undelivered === 0) queue.removeJournal(now);
    if (now.target === null && progress) queue.rememberHead(now.journal_id, { ...lastSeenHead(now), ...progress });
    return count;
  });
}

/**
 * After a crash a request may be repeated although the next was stored. That is harmless only under a key of the spool's
 * own, which the server never forgets.
 */
async function packFollowing(
  queue: Queue,
  journal: JournalRow,
  { first, through }: Parcel,
): Promise<Parcel | undefined> {
  if (!canJoin(first) || first.bytes > maxJoinedBytes) return undefined;
  // This lets the request that is under way leave first.
  await setImmediate();
  const [next] = queue.next(journal, 1, through);
  return next && canJoin(next) && next.bytes <= maxJoinedBytes ? packParcel(queue, journal, next) : undefined;
}

/** Its extent and key are on the disk before it is first sent, so a try whose outcome is unknown is repeated exactly. */
async function packParcel(
  queue: Queue,
  journal: JournalRow,
  first: WriteOutline | undefined,
): Promise<Parcel | undefined> {
  if (!first) return undefined;
  const key = first.key ?? newSpoolKey();
  const through = first.through ?? lastToJoin(queue, journal, first);
  if (first.through === null) await queue.file.commit(() => queue.bind(first.id, through, key));
  const bodies = queue.bodies(journal, first.id, through);
  const lines = first.kind === "append" ? bodies.flatMap((body) => [...splitLines(body)]) : bodies;
  return { first, through, key, lines };
}

function lastToJoin(queue: Queue, journal: JournalRow, first: WriteOutline): number {
  return canJoin(first) ? lastThatFits(queue.next(journal, maxBatchEntries - first.count + 1, first.id - 1)) : first.id;
}

/** An append under its writer's own key goes alone, under that key. */
function canJoin(write: WriteOutline): boolean {
  return write.kind === "append" && write.key === null && write.attachments === null;
}

function lastThatFits(writes: readonly WriteOutline[]): number {
  const [first, ...others] = writes as [WriteOutline, ...WriteOutline[]];
  let { id, count, bytes } = first;
  for (const write of others) {
    count += write.count;
    bytes += write.bytes;
    if (!canJoin(write) || write.source !== first.source || count > maxBatchEntries || bytes > maxJoinedBytes) break;
    id = write.id;
  }
  return id;
}

/** Gives what the answer tells of the journal's head. */
async function send(
  queue: Queue,
  api: JournalApi,
  journalId: string,
  { first, key, lines }: Parcel,
): Promise<Answer["progress"]> {
  if (first.kind === "close") return api.closeJournal(journalId);
  if (first.kind === "labels") return api.changeLabels(journalId, JSON.parse(String(lines[0])));
  if (first.kind !== "append") {
    await api.createJournal({ ...JSON.parse(String(lines[0])), journal_id: journalId });
    return undefined;
  }
  for (const hash of attachmentsOf(first)) {
    const bytes = new Uploads(queue).read(hash);
    if (bytes) await api.uploadArtifact(bytes, hash);
  }
  const result = await api.append(journalId, {
    entries: lines,
    idempotencyKey: key,
    source: first.source ?? undefined,
  });
  return { seq: result.last_seq, head_hash: result.head_hash, head_sealed: false };
}

function attachmentsOf(write: WriteOutline): string[] {
  return write.attachments?.split(" ") ?? [];
}

/**
 * Nobody else has a key of the spool's own. So if the server knows it for another request, that was an earlier try of
 * this one, under another token or other patterns.
 */
function meansDone(error: unknown, first: WriteOutline): boolean {
  if (!hasCode(error, "conflict")) return false;
  return first.kind === "mkdir" || (first.kind === "append" && !first.has_own_key);
}

async function keepRefused(
  queue: Queue,
  journal: JournalRow,
  first: WriteOutline,
  error: JournalError,
): Promise<string> {
  const isUsedKey = first.kind === "append" && error.code === "conflict";
  // Later entries must not overtake earlier ones. But a label is no entry, and a used key has had its entries stored.
  const standsAlone = first.kind === "labels" || isUsedKey;
  const refusal = isUsedKey
    ? `the server has entries under the key ${first.key} already: if they are these, sent without the spool, drop these`
    : error.message;
  await queue.file.commit(() => {
    queue.refuse(journal, first.id, refusal, !standsAlone);
    if (hasCode(error, "journal_closed", "gone")) queue.markClosed(journal);
  });
  return refusal;
}
