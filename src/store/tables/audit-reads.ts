import { sql } from "kysely";
import { first, type Reader } from "../database.js";
import { precompile } from "../precompile.js";
import { tables } from "../query.js";
import { type SeqRange, startOffsetOf } from "./entry-reads.js";
import { type AttachmentRow, attachmentColumns, type EntryRows } from "./entry-rows.js";
import { inSeqOrder } from "./in-seq-order.js";

// Verification reads rows as they are, and trusts no derived column to find them.

const maxPageEntries = 500;
const maxPageBytes = 1024 * 1024;

export interface AuditPage {
  lastSeq: number;
  lines: Buffer;
  /** Each row's seq and end offset, as `SEQ:OFFSET,`. Fetching them as one text costs far less than fetching the rows. */
  offsets: string;
  attachments: AttachmentRow[];
}

export type SeqTable = "journal_entries" | "journal_entry_artifacts";

const rowsIn = (table: SeqTable, range: SeqRange) =>
  tables
    .selectFrom(table)
    .where("journal_key", "=", range.journalKey)
    .where("seq", ">", range.afterSeq)
    .where("seq", "<=", range.lastSeq);

/** The last seq of the page that starts the range. A wrong `end_offset` can change a page's size, and nothing else. */
const selectPageEnd = precompile((range: SeqRange) => {
  const longestPage = rowsIn("journal_entries", range)
    .select(["seq", "end_offset"])
    .orderBy("seq")
    .limit(maxPageEntries);
  return tables.selectFrom(longestPage.as("page")).select((eb) => {
    const maxEndOffset = eb(startOffsetOf(range), "+", maxPageBytes);
    const seqIfItFits = eb.case().when("end_offset", "<=", maxEndOffset).then(eb.ref("seq")).end();
    // A page has at least one entry, however long that is.
    return eb.fn.coalesce(eb.fn.max(seqIfItFits), eb.fn.min<number | null>("seq")).as("seq");
  });
});

const fetchPage = inSeqOrder((range: SeqRange, concatenate) =>
  rowsIn("journal_entries", range).select(({ ref }) => [
    concatenate(ref("line")).as("lines"),
    concatenate(sql`concat(${ref("seq")}, ':', ${ref("end_offset")}, ',')`).as("offsets"),
  ]),
);

const selectAttachments = precompile((range: SeqRange) =>
  rowsIn("journal_entry_artifacts", range).selectAll().orderBy("seq").orderBy("name"),
);

/** The range of the first page of `range`, unless no row is left in it. */
async function findPage(reader: Reader, range: SeqRange): Promise<SeqRange | undefined> {
  const row = await first(reader, selectPageEnd(range));
  if (!row || row.seq === null) return undefined;
  return { journalKey: range.journalKey, afterSeq: range.afterSeq, lastSeq: row.seq };
}

/** The queries go out at once, so that none waits for the caller to finish with the page before. */
function fetchPageAndFindNext(reader: Reader, page: SeqRange, whole: SeqRange) {
  return Promise.all([
    findPage(reader, { ...whole, afterSeq: page.lastSeq }),
    fetchPage(reader, page),
    reader.all(selectAttachments(page)),
  ]);
}

/** The stored rows of a journal up to `lastSeq`. Each page is fetched while the one before is checked. */
export async function* readAuditPages(reader: Reader, range: SeqRange): AsyncGenerator<AuditPage> {
  let page = await findPage(reader, range);
  if (!page) return;
  let fetching = fetchPageAndFindNext(reader, page, range);
  while (page) {
    const [nextPage, row, attachments] = await fetching;
    if (nextPage) {
      fetching = fetchPageAndFindNext(reader, nextPage, range);
      // A failure is thrown at the next turn's await. If the caller stops first, it must not go unhandled.
      fetching.catch(() => {});
    }
    yield {
      lastSeq: page.lastSeq,
      lines: row?.lines ?? Buffer.alloc(0),
      offsets: row?.offsets?.toString() ?? "",
      attachments,
    };
    page = nextPage;
  }
}

/** The first seq at which the stored page differs from the rows that its lines should have become. */
export function firstMismatch(page: AuditPage, expected: EntryRows): { seq: number; what: string } | undefined {
  let offsets = "";
  for (const row of expected.entries) offsets += `${row.seq}:${row.end_offset},`;
  const wrongOffset =
    offsets === page.offsets
      ? Number.POSITIVE_INFINITY
      : firstDifferingSeq(page.offsets.split(",").slice(0, -1), offsets.split(",").slice(0, -1));
  const wrongAttachment = firstDifferingSeq(
    page.attachments.map(attachmentText),
    expected.attachments.map(attachmentText),
  );
  if (wrongOffset <= wrongAttachment && Number.isFinite(wrongOffset)) return { seq: wrongOffset, what: "offsets" };
  return Number.isFinite(wrongAttachment) ? { seq: wrongAttachment, what: "artifact rows" } : undefined;
}

function attachmentText(row: AttachmentRow): string {
  return `${row.seq}:${JSON.stringify(attachmentColumns.map((column) => row[column]))}`;
}

/** Each text starts with its row's seq. Infinity if the lists are equal. */
function firstDifferingSeq(stored: readonly string[], expected: readonly string[]): number {
  let index = 0;
  while (index < expected.length && stored[index] === expected[index]) index++;
  // The stored row here may be a changed one, an extra one, or the one after a missing one.
  const rows = [stored[index], expected[index]].filter((text) => text !== undefined);
  return Math.min(...rows.map((text) => Number.parseInt(text, 10) || 0));
}

const selectStray = (table: SeqTable) =>
  precompile(({ journalKey, headSeq }: { journalKey: number; headSeq: number }) =>
    tables.selectNoFrom(({ fn, selectFrom }) => {
      const seqs = selectFrom(table).select("seq").where("journal_key", "=", journalKey).limit(1);
      return fn.coalesce(seqs.where("seq", "<", 1), seqs.where("seq", ">", headSeq)).as("seq");
    }),
  );
const selectStrays = {
  journal_entries: selectStray("journal_entries"),
  journal_entry_artifacts: selectStray("journal_entry_artifacts"),
};

/** The seq of a row outside the chain. The journal must be locked, or an append would look like one. */
export async function findStrayRow(
  reader: Reader,
  table: SeqTable,
  journalKey: number,
  headSeq: number,
): Promise<number | undefined> {
  const row = await first(reader, selectStrays[table]({ journalKey, headSeq }));
  return row?.seq ?? undefined;
}
