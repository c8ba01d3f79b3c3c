import { sql } from "kysely";
import type { EntryPage } from "../../core/api.js";
import { statedHash } from "../../core/entry/entry-line.js";
import { JournalError } from "../../core/errors.js";
import { maxReadBytes } from "../../core/limits.js";
import { first, type Reader } from "../database.js";
import { precompile } from "../precompile.js";
import { compile, tables } from "../query.js";
import { inSeqOrder } from "./in-seq-order.js";
import type { JournalState } from "./journal-rows.js";

export interface SeqRange {
  journalKey: number;
  afterSeq: number;
  lastSeq: number;
}

/** The byte offset at which the range's first line starts. */
export function startOffsetOf({ journalKey, afterSeq }: SeqRange) {
  const previousEnd = tables
    .selectFrom("journal_entries")
    .select("end_offset")
    .where("journal_key", "=", journalKey)
    .where("seq", "=", afterSeq);
  return tables.fn<number>("coalesce", [previousEnd, sql.lit(0)]);
}

const fetchLines = inSeqOrder((range: SeqRange & { maxBytes: number }, concatenate) =>
  tables
    .selectFrom("journal_entries")
    .select(({ fn, ref }) => [
      concatenate(ref("line")).as("lines"),
      fn.countAll<number>().as("count"),
      fn.max("seq").as("last_seq"),
      fn.max("end_offset").as("end_offset"),
      startOffsetOf(range).as("start_offset"),
    ])
    .where("journal_key", "=", range.journalKey)
    .where("seq", ">", range.afterSeq)
    .where("seq", "<=", range.lastSeq)
    .where("end_offset", "<=", (eb) => eb(startOffsetOf(range), "+", range.maxBytes)),
);

/**
 * The seq of the line that holds a byte. Offsets rise with seq, so a binary search over the primary key needs no index
 * of its own. Each row of `bounds` halves the range of the row before.
 */
const selectSeqAtOffset = precompile(({ journalKey, offset }: { journalKey: number; offset: number }) =>
  tables
    .withRecursive("bounds(low, high)", (db) => {
      const wholeJournal = db
        .selectFrom("journals")
        // MySQL takes a column's type from the first row, and a plain 1 would be too narrow for a seq.
        .select((eb) => [eb(eb("head_seq", "-", eb.ref("head_seq")), "+", eb.lit(1)).as("low"), "head_seq as high"])
        .where("journal_key", "=", journalKey);
      const half = db
        .selectFrom("bounds")
        .crossJoin("journal_entries as middle")
        .select((eb) => {
          const isInLowerHalf = eb("middle.end_offset", ">", offset);
          const afterMiddle = eb("middle.seq", "+", eb.lit(1));
          return [
            eb.case().when(isInLowerHalf).then(eb.ref("low")).else(afterMiddle).end().as("low"),
            eb.case().when(isInLowerHalf).then(eb.ref("middle.seq")).else(eb.ref("high")).end().as("high"),
          ];
        })
        .whereRef("low", "<", "high")
        .where("middle.journal_key", "=", journalKey)
        .where("middle.seq", "=", ({ ref }) => sql<number>`(${ref("low")} + ${ref("high")}) >> 1`);
      return wholeJournal.unionAll(half);
    })
    .selectFrom("bounds")
    .select(({ fn }) => fn.max("low").as("seq")),
);

export function damagedEntries(journal: JournalState): JournalError {
  return new JournalError(
    "storage_inconsistency",
    `the stored entries of ${journal.journal_id} are damaged: run "journal verify ${journal.journal_id}"`,
  );
}

async function readRange(
  reader: Reader,
  journal: JournalState,
  afterSeq: number,
  lastSeq: number,
  maxBytes: number,
): Promise<EntryPage & { startOffset: number }> {
  const row = await fetchLines(reader, { journalKey: journal.journal_key, afterSeq, lastSeq, maxBytes });
  if (!row?.lines) throw damagedEntries(journal);
  const hasEverySeq = row.last_seq === afterSeq + row.count;
  const hasEveryByte = row.lines.length === row.end_offset - row.start_offset;
  if (!hasEverySeq || !hasEveryByte) throw damagedEntries(journal);
  return { lines: row.lines, count: row.count, startOffset: row.start_offset };
}

/** Up to `limit` lines, as far as the head that `journal` shows. Any one line fits in `maxReadBytes`. */
export async function readLines(
  reader: Reader,
  journal: JournalState,
  afterSeq: number,
  limit: number,
): Promise<EntryPage> {
  if (afterSeq >= journal.head_seq) return { lines: Buffer.alloc(0), count: 0 };
  const lastSeq = Math.min(afterSeq + limit, journal.head_seq);
  const { lines, count } = await readRange(reader, journal, afterSeq, lastSeq, maxReadBytes);
  return { lines, count };
}

/** Followers wake together and ask for the same bytes. A head's hash fixes all before it, so they can share one read. */
const rangesBeingRead = new WeakMap<Reader, Map<string, Promise<Buffer>>>();

export async function readByteRange(
  reader: Reader,
  journal: JournalState,
  offset: number,
  length: number,
): Promise<Buffer> {
  const end = Math.min(offset + length, journal.size_bytes);
  if (end <= offset) return Buffer.alloc(0);
  const readsInProgress = rangesBeingRead.get(reader) ?? new Map<string, Promise<Buffer>>();
  rangesBeingRead.set(reader, readsInProgress);
  const key = `${journal.head_hash} ${offset} ${end}`;
  let reading = readsInProgress.get(key);
  if (!reading) {
    reading = fetchByteRange(reader, journal, offset, end).finally(() => readsInProgress.delete(key));
    readsInProgress.set(key, reading);
  }
  return reading;
}

async function fetchByteRange(reader: Reader, journal: JournalState, offset: number, end: number): Promise<Buffer> {
  const seqAt = async (position: number): Promise<number> => {
    const row = await first(reader, selectSeqAtOffset({ journalKey: journal.journal_key, offset: position }));
    return row?.seq ?? 0;
  };
  const [firstSeq, lastSeq] = await Promise.all([
    offset === 0 ? 1 : seqAt(offset),
    end === journal.size_bytes ? journal.head_seq : seqAt(end - 1),
  ]);
  // The first and the last line may each reach beyond the range.
  const maxBytes = end - offset + 2 * maxReadBytes;
  const { lines, startOffset } = await readRange(reader, journal, firstSeq - 1, lastSeq, maxBytes);
  if (startOffset > offset || startOffset + lines.length < end) throw damagedEntries(journal);
  return lines.subarray(offset - startOffset, end - startOffset);
}

/** The hash that entry `seq` states. */
export async function readEntryHash(reader: Reader, journal: JournalState, seq: number): Promise<string> {
  if (seq === journal.head_seq) return journal.head_hash;
  const { lines } = await readLines(reader, journal, seq - 1, 1);
  return statedHash(lines);
}

export async function hasEntriesAfter(reader: Reader, journalKey: number, seq: number): Promise<boolean> {
  const later = tables
    .selectFrom("journal_entries")
    .select("seq")
    .where("journal_key", "=", journalKey)
    .where("seq", ">", seq);
  return (await first(reader, compile(later.limit(1)))) !== undefined;
}
