import { type RawBuilder, sql } from "kysely";
import { type Dialect, first, type Reader } from "./database.js";
import type { SeqRange } from "./entry-reads.js";
import { type EntryRows, entryColumns, subjectColumns } from "./entry-rows.js";
import { perDialect, precompile, tables } from "./query.js";

// Verification reads rows as they are, and trusts no derived column to find them.

const maxPageEntries = 500;
const maxPageBytes = 1024 * 1024;

export interface AuditPage {
  lastSeq: number;
  lines: Buffer;
  /** The derived columns and the subject rows, in the form of `describeRows`. */
  columns: string;
  subjects: string;
}

type SeqTable = "journal_entries" | "journal_entry_subjects";

const rowsIn = (table: SeqTable, range: SeqRange) =>
  tables
    .selectFrom(table)
    .where("journal_key", "=", range.journalKey)
    .where("seq", ">", range.afterSeq)
    .where("seq", "<=", range.lastSeq);

// A wrong end_offset can change the size of a page, and nothing else.
const selectPageEnd = precompile((range: SeqRange & { maxOffset: number }) =>
  tables
    .selectFrom(
      rowsIn("journal_entries", range).select(["seq", "end_offset"]).orderBy("seq").limit(maxPageEntries).as("page"),
    )
    .select(
      sql<number | null>`coalesce(max(case when end_offset <= ${range.maxOffset} then seq end), min(seq))`.as("seq"),
    ),
);

const fieldEnd = "\x1f";
const rowEnd = "\x1e";
const nullField = "\x1d";
const derivedColumns = entryColumns.slice(1, -1);
const nullableColumns: readonly string[] = ["status", "correlation_id", "parent_entry_id"];

function rowText(columns: readonly string[]): RawBuilder<string> {
  const fields = columns.map((column) =>
    nullableColumns.includes(column) ? sql`coalesce(${sql.ref(column)}, ${sql.lit(nullField)})` : sql.ref(column),
  );
  return sql`concat_ws(${sql.lit(fieldEnd)}, ${sql.join(fields)}, ${sql.lit(rowEnd)})`;
}

const selectPage = perDialect((dialect: Dialect) =>
  precompile((range: SeqRange) =>
    rowsIn("journal_entries", range).select([
      dialect.joined(sql`line`, sql`seq`).as("joined"),
      dialect.joined(rowText(derivedColumns), sql`seq`).as("columns"),
      rowsIn("journal_entry_subjects", range)
        .select(dialect.joined(rowText(subjectColumns.slice(1)), sql`seq, subject_hash`).as("subjects"))
        .as("subjects"),
    ]),
  ),
);

/** The next rows of `range`, or undefined when it has none. `offset` is the length of the lines before them. */
export async function readAuditPage(reader: Reader, range: SeqRange, offset: number): Promise<AuditPage | undefined> {
  const lastSeq = (await first(reader, selectPageEnd({ ...range, maxOffset: offset + maxPageBytes })))?.seq;
  if (lastSeq === null || lastSeq === undefined) return undefined;
  const page = await first(reader, selectPage(reader.dialect)({ ...range, lastSeq }));
  return {
    lastSeq,
    lines: page?.joined ?? Buffer.alloc(0),
    columns: page?.columns?.toString() ?? "",
    subjects: page?.subjects?.toString() ?? "",
  };
}

/** The first seq at which the stored page differs from the rows that its lines should have become. */
export function firstMismatch(page: AuditPage, expected: EntryRows): { seq: number; what: string } | undefined {
  const inColumns = firstDifference(page.columns, expected.entries, derivedColumns.length);
  const inSubjects = firstDifference(page.subjects, expected.subjects, subjectColumns.length - 1);
  if (inColumns === Number.POSITIVE_INFINITY && inSubjects === Number.POSITIVE_INFINITY) return undefined;
  return inColumns <= inSubjects
    ? { seq: inColumns, what: "search columns" }
    : { seq: inSubjects, what: "subject rows" };
}

/** Each row starts with its journal's key, which is left out, and its seq. */
function firstDifference(stored: string, expected: readonly (readonly unknown[])[], fieldCount: number): number {
  let position = 0;
  const storedSeq = (): number =>
    position < stored.length ? Number.parseInt(stored.slice(position), 10) : Number.POSITIVE_INFINITY;
  for (const row of expected) {
    let text = "";
    for (let index = 1; index <= fieldCount; index++) text += `${row[index] ?? nullField}${fieldEnd}`;
    text += rowEnd;
    if (stored.slice(position, position + text.length) !== text) return Math.min(row[1] as number, storedSeq());
    position += text.length;
  }
  return storedSeq();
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
  journal_entry_subjects: selectStray("journal_entry_subjects"),
};

/** The seq of a row outside the chain. The journal must be locked, or an append would look like one. */
export async function findStrayRow(
  reader: Reader,
  table: SeqTable,
  journalKey: number,
  headSeq: number,
): Promise<number | undefined> {
  return (await first(reader, selectStrays[table]({ journalKey, headSeq })))?.seq ?? undefined;
}
