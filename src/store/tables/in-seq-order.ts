import { type Expression, type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import { first, type Reader } from "../database.js";
import { perDialect, precompile } from "../precompile.js";
import { noteRowRead } from "../read-garbage.js";
import type { Schema } from "./schema.js";

type Concatenate = (value: Expression<unknown>) => RawBuilder<Buffer | null>;

/**
 * Compiles a select that concatenates values of one journal's entries in the order of their seqs.
 *
 * No database promises that order unless it is asked to sort. Where sorting is slow, the select runs without it and
 * also lists the seqs as it met them. It is run again, sorted, only if they were out of order.
 */
export function inSeqOrder<Arguments extends object, Table extends keyof Schema, Row>(
  build: (placeholders: Arguments, concatenate: Concatenate) => SelectQueryBuilder<Schema, Table, Row>,
): (reader: Reader, values: Arguments) => Promise<Row | undefined> {
  const selectSorted = perDialect((dialect) =>
    precompile((values: Arguments) => build(values, (value) => dialect.concatenate(value, sql.ref("seq")))),
  );
  const selectUnsorted = perDialect((dialect) =>
    precompile((values: Arguments) =>
      build(values, (value) => dialect.concatenate(value))
        .select(sql`group_concat(seq)`.as("seqs"))
        .$castTo<Row & { seqs: string | null }>(),
    ),
  );
  const select = async (reader: Reader, values: Arguments): Promise<Row | undefined> => {
    if (reader.dialect.sortsConcatenationSlowly) {
      const row = await first(reader, selectUnsorted(reader.dialect)(values));
      if (isRising(JSON.parse(`[${row?.seqs ?? ""}]`))) return row;
    }
    return first(reader, selectSorted(reader.dialect)(values));
  };
  return async (reader, values) => {
    const row = await select(reader, values);
    if (row) noteRowRead(row);
    return row;
  };
}

function isRising(seqs: readonly number[]): boolean {
  return seqs.every((seq, index) => index === 0 || seq > (seqs[index - 1] as number));
}
