import { expressionBuilder, type Selectable, sql } from "kysely";
import { actorName } from "../../core/entry/fields.js";
import { JournalError, notFoundError } from "../../core/errors.js";
import type { Genesis, Retention } from "../../core/schemas/journal.js";
import { first, type Reader, type Transaction } from "../database.js";
import { precompile } from "../precompile.js";
import { compile, type Query, tables } from "../query.js";
import type { Schema } from "./schema.js";

export interface JournalName {
  tenantId: string;
  journalId: string;
}

export function nameOf(journal: { tenant_id: string; journal_id: string }): JournalName {
  return { tenantId: journal.tenant_id, journalId: journal.journal_id };
}

export type JournalRow = Selectable<Schema["journals"]>;

const stateColumns = [
  "journal_key",
  "tenant_id",
  "journal_id",
  "head_seq",
  "head_hash",
  "size_bytes",
  "created_at",
  "updated_at",
  "closed_at",
  "sealed_seq",
  "unsealed_since",
  "absence",
  "actor_type",
  "actor_id",
] as const;

/** All that an append needs to know of its journal. */
export type JournalState = Pick<JournalRow, (typeof stateColumns)[number]>;

const journalNamed = ({ tenantId, journalId }: JournalName) =>
  tables.selectFrom("journals").where("tenant_id", "=", tenantId).where("journal_id", "=", journalId);
const selectState = precompile((name: JournalName) => journalNamed(name).select(stateColumns));
const selectJournal = precompile((name: JournalName) => journalNamed(name).selectAll());

export function findState(reader: Reader, name: JournalName): Promise<JournalState | undefined> {
  return first(reader, selectState(name));
}

export function findJournal(reader: Reader, name: JournalName): Promise<JournalRow | undefined> {
  return first(reader, selectJournal(name));
}

export function findStates(reader: Reader, journalKeys: readonly number[]): Promise<JournalState[]> {
  return reader.all(compile(statesOf(journalKeys)));
}

/** Locks in the order of the keys, so that two transactions cannot wait for each other. */
export function lockStates(transaction: Transaction, journalKeys: readonly number[]): Promise<JournalState[]> {
  return transaction.all(compile(statesOf(journalKeys).orderBy("journal_key").modifyEnd(transaction.dialect.lockRows)));
}

/** Throws if the row is gone, so that nothing is written for a journal that a restore has taken away. */
export async function lockState(transaction: Transaction, journalKey: number): Promise<JournalState> {
  const [state] = await lockStates(transaction, [journalKey]);
  if (!state) throw new JournalError("not_found", "the journal is no longer in the database");
  return state;
}

function statesOf(journalKeys: readonly number[]) {
  return tables.selectFrom("journals").select(stateColumns).where("journal_key", "in", journalKeys);
}

/** The columns that repeat the genesis document. */
export function genesisColumns(genesis: Genesis) {
  return {
    created_at: Date.parse(genesis.created_at),
    kind: genesis.kind,
    title: genesis.title,
    actor_type: genesis.actor?.type ?? null,
    actor_id: genesis.actor?.id ?? null,
    actor: genesis.actor && actorName(genesis.actor),
    retention: genesis.retention && JSON.stringify(genesis.retention),
  };
}

/** Reads the hashed genesis document, since the column could have been changed to have a journal deleted early. */
export function retentionOf(journal: JournalRow): Retention | null {
  return (JSON.parse(journal.genesis.toString()) as Genesis).retention;
}

export function updateJournal(journalKey: number, columns: Partial<JournalRow>): Query {
  return compile(tables.updateTable("journals").set(columns).where("journal_key", "=", journalKey));
}

/** Throws unless the journal is there for callers to use. */
export function requirePresent<Row extends JournalState>(row: Row | undefined, journalId: string): Row {
  if (!row || row.absence === "importing") throw notFoundError(journalId);
  if (row.absence !== null) throw new JournalError("gone", `journal ${journalId} was deleted`);
  return row;
}

export interface NewJournal {
  genesis: Genesis;
  genesisBytes: Buffer;
  genesisHash: string;
  createHash: string;
}

/**
 * Only TiDB reads the comment; elsewhere the null asks for the next key. TiDB stores neighbouring keys on one node,
 * so with rising keys that node would take the entries of all the newest journals. A key must fit a cursor's 40 bits.
 */
const newJournalKey = sql<number>`coalesce(/*T! conv(hex(random_bytes(5)), 16, 10) >> 1, */ null, null)`;

export function insertJournal(
  { genesis, genesisBytes, genesisHash, createHash }: NewJournal,
  absence: JournalRow["absence"] = null,
): Query {
  const derived = genesisColumns(genesis);
  return compile(
    tables.insertInto("journals").values({
      ...derived,
      journal_key: newJournalKey,
      absence,
      tenant_id: genesis.tenant_id,
      journal_id: genesis.journal_id,
      head_seq: 0,
      head_hash: genesisHash,
      size_bytes: 0,
      has_backlog: 0,
      updated_at: derived.created_at,
      create_hash: createHash,
      genesis_hash: genesisHash,
      genesis: genesisBytes,
    }),
  );
}

type HeadMove = JournalState & { expected_hash: string; expected_size: number };

function moveHead(next: HeadMove, expectsUnsealedEntries: boolean) {
  const eb = expressionBuilder<Schema, "journals">();
  const expectations = [eb("head_hash", "=", next.expected_hash), eb("size_bytes", "=", next.expected_size)];
  if (expectsUnsealedEntries) expectations.push(eb("unsealed_since", "is not", null));
  const seqOrNull = eb.case().when(eb.and(expectations)).then(eb.val(next.head_seq)).end();
  return tables
    .updateTable("journals")
    .set({
      // This must come first: in MySQL an assignment sees the values that those before it have set.
      head_seq: seqOrNull.$notNull(),
      head_hash: next.head_hash,
      size_bytes: next.size_bytes,
      updated_at: next.updated_at,
      closed_at: next.closed_at,
      has_backlog: sql.lit(1),
    })
    .where("journal_key", "=", next.journal_key);
}

// Setting `unsealed_since` rewrites its index even when it does not change, so only the first move after a seal sets it.
const moveUnsealedHead = precompile((next: HeadMove) => moveHead(next, true));
const moveSealedHead = precompile((next: HeadMove) =>
  moveHead(next, false).set("unsealed_since", ({ fn, val }) => fn.coalesce("unsealed_since", val(next.updated_at))),
);

/**
 * Moves the head, provided that the journal still has the hash and the size that `base` shows (a rebuild can change
 * the size alone). Otherwise the statement sets `head_seq` to null, which the column refuses. Unlike a count of zero
 * rows, that error stops the statements behind it, so a whole commit can be sent at once. It also fails if the
 * journal's row is gone, as after a restore or a failover, since not every database enforces foreign keys.
 */
export function advanceHead(base: JournalState, next: JournalState): Query {
  const move = base.unsealed_since === null ? moveSealedHead : moveUnsealedHead;
  const update = move(Object.assign({ expected_hash: base.head_hash, expected_size: base.size_bytes }, next));
  return { sql: update.sql, parameters: update.parameters, mustMatch: true };
}
