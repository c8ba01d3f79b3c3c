import type { LeafRange } from "../../core/proofs/merkle.js";
import { first, type Reader, type Transaction } from "../database.js";
import { compile, type Query, tables } from "../query.js";
import { dropAttestationsAbove } from "./attestation-rows.js";
import type { ByteText, Schema } from "./schema.js";
import type { SealRow } from "./seal-rows.js";

export type LeafRow = Schema["journal_log_leaves"];

export interface UnloggedRow {
  journal_key: number;
  seq: number;
  line: string;
}

/** No journal has this key. */
export const logTreeKey = 0;

const leavesPerPage = 500;

const leaves = () => tables.selectFrom("journal_log_leaves");

/** Processes that add leaves take turns by the row of the log's first key, which no seal or append touches. */
export async function lockLog(transaction: Transaction): Promise<void> {
  const row = tables
    .selectFrom("journal_keys")
    .select("key_id")
    .where("purpose", "=", "log")
    .where("generation", "=", 1);
  await transaction.all(compile(row.modifyEnd(transaction.dialect.lockRows)));
}

export async function readLogSize(reader: Reader): Promise<number> {
  const last = await first(reader, compile(leaves().select("position").orderBy("position", "desc").limit(1)));
  return last ? last.position + 1 : 0;
}

export async function readLeaves(reader: Reader, { start, end }: LeafRange): Promise<string[]> {
  const range = leaves().select("leaf").where("position", ">=", start).where("position", "<", end);
  return (await reader.all(compile(range.orderBy("position")))).map((row) => row.leaf);
}

export function readLeafRows(reader: Reader, start: number, limit: number): Promise<LeafRow[]> {
  return reader.all(compile(leaves().selectAll().where("position", ">=", start).orderBy("position").limit(limit)));
}

/** Every leaf, in order, a page at a time. */
export async function* leafPages(reader: Reader): AsyncGenerator<LeafRow[]> {
  let start = 0;
  for (;;) {
    const page = await readLeafRows(reader, start, leavesPerPage);
    const last = page.at(-1);
    if (!last) return;
    yield page;
    start = last.position + 1;
  }
}

export function findLeaves(reader: Reader, wanted: readonly string[]): Promise<Pick<LeafRow, "position" | "leaf">[]> {
  return reader.all(compile(leaves().select(["position", "leaf"]).where("leaf", "in", wanted)));
}

export function insertLeaves(rows: readonly LeafRow[]): Query {
  return compile(tables.insertInto("journal_log_leaves").values(rows));
}

/** An import may yet be discarded without a trace, so its seals wait until it has ended. */
export function readUnloggedSeals(reader: Reader, limit: number): Promise<UnloggedRow[]> {
  const waiting = tables
    .selectFrom("journal_seals as s")
    .select(["s.journal_key", "s.seq", "s.line"])
    .where("s.is_logged", "=", 0)
    .where(({ exists, selectFrom }) =>
      exists(
        selectFrom("journals as j")
          .select("j.journal_key")
          .whereRef("j.journal_key", "=", "s.journal_key")
          .where((eb) => eb("j.absence", "is", null).or("j.absence", "!=", "importing")),
      ),
    );
  return reader.all(compile(waiting.orderBy("s.journal_key").orderBy("s.seq").limit(limit)));
}

/** A row that has got a further seal since it was read goes on waiting. */
export function markLogged({ journal_key, seq, line }: UnloggedRow): Query {
  const update = tables.updateTable("journal_seals").set({ is_logged: 1 });
  return compile(update.where((eb) => eb.and({ journal_key, seq, line })));
}

export function readLoggedSeals(
  reader: Reader,
  journalKey: number,
  afterSeq: number,
  limit: number,
): Promise<SealRow[]> {
  const seals = tables.selectFrom("journal_seals").select(["seq", "line"]).where("journal_key", "=", journalKey);
  return reader.all(compile(seals.where("seq", ">", afterSeq).where("is_logged", "!=", 0).orderBy("seq").limit(limit)));
}

/** Has each stored seal wait for the log again. One that is there already does not enter twice. */
export function markAllWaiting(): Query {
  return compile(tables.updateTable("journal_seals").set({ is_logged: 0 }).where("is_logged", "!=", 0));
}

/** Drops the leaves from a position on. */
export function cutLog(position: number): Query[] {
  return [
    compile(tables.deleteFrom("journal_log_leaves").where("position", ">=", position)),
    markAllWaiting(),
    ...dropAttestationsAbove(position),
  ];
}

/** Seals on one seq count as one. */
export async function countWaitingSeals(reader: Reader): Promise<number> {
  const count = tables.selectFrom("journal_seals").select(({ fn }) => fn.countAll().as("count"));
  return Number((await first(reader, compile(count.where("is_logged", "=", 0))))?.count);
}

/** The entries after a seq in which a system journal records a deletion. */
export function readDeletionRecords(
  reader: Reader,
  journalKey: number,
  afterSeq: number,
): Promise<{ line: ByteText }[]> {
  const records = tables
    .selectFrom("journal_entries")
    .select("line")
    .where("journal_key", "=", journalKey)
    .where("seq", ">", afterSeq)
    .where("line", "like", '%,"type":"journal.deleted","writer":%');
  return reader.all(compile(records));
}
