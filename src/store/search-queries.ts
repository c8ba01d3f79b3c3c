import { type RawBuilder, sql } from "kysely";
import type { Source } from "../journal/api.js";
import { jsonString } from "../journal/canonical-json.js";
import { observedMsOf, systemJournalId } from "../journal/ids.js";
import type { SearchFilter } from "../journal/search-filter.js";
import type { Dialect } from "./database.js";
import { subjectHash } from "./entry-rows.js";
import { labelHash } from "./label-rows.js";
import { compile, type Query } from "./query.js";

// Each query walks one index, the anchor, newest first. The other filters only mark rows as matching or not:
// that leaves the planner no choice, and lets the caller count what a search passes over.

/** A row's place in the order of results. For a journal, `seq` is 0. */
export interface Position {
  time: number;
  journal_key: number;
  seq: number;
}

export interface Candidate extends Position {
  matches: number | null;
  journal_id: string;
}

export interface JournalCandidate extends Candidate {
  kind: string;
  title: string | null;
}

export interface EntryCandidate extends Candidate {
  type: string;
  status: string | null;
  source: Source;
}

export interface Scan {
  tenantId: string;
  filter: SearchFilter;
  /** When set, only these journals can match. */
  journalIds: readonly string[] | undefined;
  /** When set, the anchor is this journal's own entries. */
  withinJournalKey?: number | undefined;
  after: Position | undefined;
  limit: number;
}

type Sql = RawBuilder<unknown>;

const allOf = (conditions: readonly Sql[]): Sql => (conditions.length > 0 ? sql.join(conditions, sql` and `) : sql`1`);

function comparisons(...tests: [column: string, operator: "=" | ">=" | "<=", value: unknown][]): Sql[] {
  return tests
    .filter(([, , value]) => value !== undefined)
    .map(([column, operator, value]) => sql`${sql.raw(`${column} ${operator}`)} ${value}`);
}

/** Spelled with OR, since TiDB cannot turn a row comparison into a range. */
function below(columns: readonly string[], values: readonly number[]): Sql {
  const column = sql.raw(columns[0] as string);
  if (columns.length === 1) return sql`${column} < ${values[0]}`;
  return sql`(${column} < ${values[0]} or (${column} = ${values[0]} and ${below(columns.slice(1), values.slice(1))}))`;
}

function inOrder({ filter, after, limit }: Scan, order: readonly string[]): Sql {
  const time = order[0] as string;
  const untilMs = after ? Math.min(after.time, filter.untilMs ?? after.time) : filter.untilMs;
  const bounds = comparisons([time, ">=", filter.sinceMs], [time, "<=", untilMs]);
  if (after) bounds.push(below(order, [after.time, after.journal_key, after.seq]));
  return sql`${allOf(bounds)} order by ${sql.raw(order.map((column) => `${column} desc`).join(", "))} limit ${limit}`;
}

function journalTests({ tenantId, filter, journalIds }: Scan): Sql[] {
  return [
    ...comparisons(["j.tenant_id", "=", tenantId], ["j.kind", "=", filter.kind]),
    sql`j.absence is null`,
    // The system journal is searched only by name.
    journalIds ? sql`j.journal_id in (${sql.join(journalIds)})` : sql`j.journal_id <> ${systemJournalId}`,
    ...filter.labels.map(
      (label) =>
        sql`(select 1 from journal_labels l where l.journal_key = j.journal_key and l.label_hash = ${labelHash(tenantId, label)}) = 1`,
    ),
  ];
}

export function selectJournals(
  dialect: Dialect,
  scan: Scan,
): Query<JournalCandidate & { head_seq: number; updated_at: number }> {
  const { tenantId, filter, journalIds } = scan;
  const own = (index: string): Sql => sql`journals j ${dialect.useIndex(index)} where j.tenant_id = ${tenantId}`;
  const [label] = filter.labels;
  let anchor = own("journals_by_time");
  let alias = "j";
  if (journalIds) {
    anchor = sql`${own("journals_by_id")} and j.journal_id in (${sql.join(journalIds)})`;
  } else if (label) {
    alias = "a";
    anchor = sql`journal_labels a ${dialect.useIndex("labels_by_hash")} left join journals j on j.journal_key = a.journal_key
      where a.label_hash = ${labelHash(tenantId, label)}`;
  } else if (filter.kind !== undefined) {
    anchor = sql`${own("journals_by_kind")} and j.kind = ${filter.kind}`;
  }
  return compile(sql`
    select ${sql.raw(alias)}.created_at as time, ${sql.raw(alias)}.journal_key, 0 as seq, j.journal_id, j.kind, j.title,
      j.head_seq, j.updated_at, (${allOf(journalTests(scan))}) as matches
    from ${anchor} and ${inOrder(scan, [`${alias}.created_at`, `${alias}.journal_key`])}`);
}

function entryTests({ tenantId, filter }: Scan): Sql[] {
  return [
    ...comparisons(
      ["e.type", "=", filter.type],
      ["e.status", "=", filter.status],
      ["e.actor", "=", filter.actor],
      ["e.source", "=", filter.source],
      ["e.correlation_id", "=", filter.correlationId],
      ["e.parent_entry_id", "=", filter.parentEntryId],
      ["e.occurred_at", ">=", filter.occurredSinceMs],
      ["e.occurred_at", "<=", filter.occurredUntilMs],
    ),
    ...filter.subjects.map(
      (subject) => sql`instr(e.line, ${jsonString(subject)}) > 0 and (select 1 from journal_entry_subjects s
        where s.journal_key = e.journal_key and s.seq = e.seq and s.subject_hash = ${subjectHash(tenantId, subject)}) = 1`,
    ),
    // The envelope's own member comes before any that a summary could hold.
    ...(filter.entryId
      ? [sql`substr(e.line, instr(e.line, '"entry_id":"') + 12, ${filter.entryId.length}) = ${filter.entryId}`]
      : []),
  ];
}

/** The index of `journal_entries` that serves the filter best, and the values of its leading columns. */
function entryIndex(filter: SearchFilter): [string, Record<string, unknown>] {
  const { type, status, actor } = filter;
  if (filter.entryId) return ["entries_by_time", { observed_at: observedMsOf(filter.entryId) }];
  if (filter.correlationId) return ["entries_by_correlation", { correlation_id: filter.correlationId }];
  if (filter.parentEntryId) return ["entries_by_parent", { parent_entry_id: filter.parentEntryId }];
  if (type && status) return ["entries_by_type_status", { type, status }];
  if (type) return ["entries_by_type", { type }];
  if (actor) return ["entries_by_actor", { actor }];
  if (status) return ["entries_by_status", { status }];
  return ["entries_by_time", {}];
}

export function selectEntries(dialect: Dialect, scan: Scan): Query<EntryCandidate> {
  const { tenantId, filter, withinJournalKey, after } = scan;
  const journal = sql`left join journals j on j.journal_key = e.journal_key`;
  const hasIdAnchor = filter.entryId ?? filter.correlationId ?? filter.parentEntryId;
  const orderOf = (alias: string): string[] => [`${alias}.observed_at`, `${alias}.journal_key`, `${alias}.seq`];
  const [subject] = filter.subjects;
  const tests = [...journalTests(scan), ...entryTests(scan)];
  let alias = "e";
  let anchor: Sql;
  if (!hasIdAnchor && withinJournalKey !== undefined) {
    // Within a journal, seq gives the order of time.
    tests.push(...comparisons(["e.observed_at", ">=", filter.sinceMs], ["e.observed_at", "<=", filter.untilMs]));
    anchor = sql`journal_entries e ${dialect.useIndex()} ${journal} where e.journal_key = ${withinJournalKey}
      and e.seq < ${after?.seq ?? Number.MAX_SAFE_INTEGER} order by e.seq desc limit ${scan.limit}`;
  } else if (!hasIdAnchor && subject !== undefined) {
    alias = "a";
    anchor = sql`journal_entry_subjects a ${dialect.useIndex("subjects_by_hash")}
      left join journal_entries e on e.journal_key = a.journal_key and e.seq = a.seq ${journal}
      where a.subject_hash = ${subjectHash(tenantId, subject)} and ${inOrder(scan, orderOf("a"))}`;
  } else {
    const [index, leading] = entryIndex(filter);
    const equal = Object.entries({ tenant_id: tenantId, ...leading }).map(
      ([column, value]) => sql`e.${sql.raw(column)} = ${value}`,
    );
    anchor = sql`journal_entries e ${dialect.useIndex(index)} ${journal} where ${allOf(equal)} and ${inOrder(scan, orderOf("e"))}`;
  }
  return compile(sql`
    select ${sql.raw(`${alias}.observed_at as time, ${alias}.journal_key, ${alias}.seq`)}, j.journal_id, e.type, e.status, e.source,
      (${allOf(tests)}) as matches
    from ${anchor}`);
}

/** The lines of some entries, each with its place. */
export function selectLinesAt(
  positions: readonly Position[],
): Query<{ journal_key: number; seq: number; line: string | Buffer }> {
  const seqsByJournal = new Map<number, number[]>();
  for (const { journal_key, seq } of positions)
    seqsByJournal.set(journal_key, [...(seqsByJournal.get(journal_key) ?? []), seq]);
  const wanted = [...seqsByJournal].map(
    ([journalKey, seqs]) => sql`(journal_key = ${journalKey} and seq in (${sql.join(seqs)}))`,
  );
  return compile(sql`select journal_key, seq, line from journal_entries where ${sql.join(wanted, sql` or `)}`);
}
