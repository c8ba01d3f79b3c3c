// Reads the lines of many short ranges at once, for a scan. One long value costs far less to fetch than its rows.
import { sql } from "kysely";
import { first, type Reader } from "../database.js";
import { perDialect } from "../precompile.js";
import { compile, type Query, tables } from "../query.js";
import type { SeqRange } from "./entry-reads.js";

/** Together these keep a batch under the 16 MiB of a MySQL packet. */
export const maxLinesPerBatch = 400;
const maxShortLineBytes = 24 * 1024;

export interface LineBatch {
  /** The short lines, in no order. */
  lines: Buffer;
  /** The entries whose lines are left for the caller to read one by one. */
  longLines: { journal_key: number; seq: number }[];
}

const entries = tables.selectFrom("journal_entries");
const isShort = sql<boolean>`octet_length(line) <= ${sql.lit(maxShortLineBytes)}`;
const selectLong = compile(entries.select(["journal_key", "seq"]).where((eb) => eb.not(isShort)));
const selectShort = perDialect((dialect) =>
  compile(
    entries
      .select(({ fn, ref }) => [dialect.concatenate(ref("line")).as("lines"), fn.countAll<number>().as("count")])
      .where(isShort),
  ),
);

export async function readLineBatch(reader: Reader, ranges: readonly SeqRange[]): Promise<LineBatch> {
  const wanted = ranges.reduce((total, range) => total + range.lastSeq - range.afterSeq, 0);
  const short = await first(reader, within(selectShort(reader.dialect), ranges));
  const longLines = short?.count === wanted ? [] : await reader.all(within(selectLong, ranges));
  return { lines: short?.lines ?? Buffer.alloc(0), longLines };
}

function within<Row>(query: Query<Row>, ranges: readonly SeqRange[]): Query<Row> {
  // Padding the list to a power of two keeps the number of statements to prepare small.
  const padded = Array.from({ length: 2 ** Math.ceil(Math.log2(ranges.length)) }, (_, index) => ranges[index]);
  const conditions = padded.map(() => "(journal_key = ? and seq > ? and seq <= ?)");
  const parameters = padded.flatMap((range) => (range ? [range.journalKey, range.afterSeq, range.lastSeq] : [0, 0, 0]));
  return { sql: `${query.sql} and (${conditions.join(" or ")})`, parameters };
}
