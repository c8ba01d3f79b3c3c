import { setImmediate as yieldToLoop } from "node:timers/promises";
import { JournalError } from "../../core/errors.js";
import { DamageFound } from "../../core/evidence/chain-verifier.js";
import { EvidenceCheck } from "../../core/evidence/evidence-check.js";
import { formatSeal } from "../../core/evidence/seal.js";
import { SealLoader } from "../../core/evidence/seal-loader.js";
import { defaultScopes, type VerifyOptions } from "../../core/evidence/verdict.js";
import { type ChainSource, type ProjectionInspector, verifyChain } from "../../core/evidence/verify-chain.js";
import type { VerifyResult } from "../../core/schemas/evidence.js";
import type { Genesis } from "../../core/schemas/journal.js";
import type { Database, Reader } from "../../store/database.js";
import { IndexCheck } from "../../store/search/index-check.js";
import { type AuditPage, findStrayRow, readAuditPages } from "../../store/tables/audit-reads.js";
import { readEntryHash } from "../../store/tables/entry-reads.js";
import type { JournalName, JournalRow } from "../../store/tables/journal-rows.js";
import { type LabelRow, selectLabelRows } from "../../store/tables/label-rows.js";
import { eachSealPage, findNewestSeal } from "../../store/tables/seal-rows.js";
import { findArtifactDamage } from "../artifacts/artifact-check.js";
import type { ArtifactStore } from "../artifacts/artifact-store.js";
import { chainOriginOf, requireJournal } from "../journals.js";
import { ProjectionCheck } from "./projection-check.js";
import type { SignedHistory } from "./signed-history.js";
import type { TrustedKeys } from "./trusted-keys.js";

export interface VerifyNeeds {
  database: Database;
  trustedKeys: TrustedKeys;
  history: SignedHistory;
  artifacts: ArtifactStore;
}

/** What appends and seals change, as it was at one moment. The entries up to this head never change. */
interface Snapshot {
  journal: JournalRow;
  labelRows: LabelRow[];
  lastSealSeq: number | undefined;
  lastSealLine: string | undefined;
  /** The seqs of rows that lie outside the chain, if there are any. */
  strayEntry: number | undefined;
  strayProjection: number | undefined;
}

/** Checks a journal up to the head that it has now, a page at a time, so appends go on meanwhile. */
export async function verifyJournal(
  { database, trustedKeys, history, artifacts }: VerifyNeeds,
  name: JournalName,
  options: VerifyOptions & { skipsSummaries?: boolean },
): Promise<VerifyResult> {
  const { scopes = defaultScopes, mode = "full", against: kept, signal } = options;
  const isFull = mode === "full";
  if (!isFull && kept !== undefined) {
    throw new JournalError("bad_request", "verifying against something needs the full mode");
  }
  const checksSeals = isFull ? scopes.includes("seals") : mode === "from_seal";
  // This is read first, so an honest head can only be at it or past it.
  const signed = checksSeals ? await history.signedHeadOf(name) : undefined;
  const snapshot = await database.snapshot((reader) => takeSnapshot(reader, name));
  const { journal } = snapshot;
  const origin = chainOriginOf(journal);
  const needsKeys = snapshot.lastSealSeq !== undefined || kept !== undefined;
  const keys = needsKeys ? await trustedKeys.forJournal(journal) : [];
  const against = kept === undefined ? undefined : new EvidenceCheck(origin, keys).addKept(kept);
  const seals = checksSeals ? storedSeals(database, snapshot, new EvidenceCheck(origin, keys)) : undefined;
  if (seals && snapshot.lastSealLine !== undefined) trustedKeys.requireKeyOf(snapshot.lastSealLine, keys);
  if (signed) seals?.check.addSigned(signed, journal.head_seq);
  if (!isFull) await seals?.loadRest();

  const afterSeq = isFull ? 0 : seqTakenOnTrust(journal, seals?.check);
  const checksProjection = isFull && scopes.includes("projection");
  const withoutAttachments = options.skipsSummaries ? "none" : "summaries";
  const result = await verifyChain(storedChain(database, snapshot, afterSeq, signal), {
    seals,
    against,
    projectionFor: checksProjection ? (genesis) => storedProjection(database, snapshot, genesis) : undefined,
    artifacts: scopes.includes("artifacts") ? "all" : withoutAttachments,
    findArtifactDamage: (entry, refs) => findArtifactDamage(artifacts, entry, refs, signal),
  });
  // A journal that was deleted meanwhile is gone, not damaged.
  if (!result.ok) await requireJournal(database, name);
  // A walk that stops at a damaged genesis document has taken no entry on trust.
  return isFull ? result : { ...result, checked_after: Math.min(afterSeq, result.entries) };
}

/** The shorter modes start at the newest seal or at the head, and still read the entry that they start from. */
function seqTakenOnTrust(journal: JournalRow, seals: EvidenceCheck | undefined): number {
  const firstSeq = seals ? (seals.newestSeal?.seq ?? 0) : journal.head_seq;
  return Math.max(0, Math.min(journal.head_seq, firstSeq) - 1);
}

function storedChain(
  database: Database,
  { journal, strayEntry }: Snapshot,
  afterSeq: number,
  signal: AbortSignal | undefined,
): ChainSource<AuditPage> {
  const range = { journalKey: journal.journal_key, afterSeq, lastSeq: journal.head_seq };
  const reader = database.readerFor(journal.head_seq - afterSeq);
  return {
    origin: chainOriginOf(journal),
    head: { seq: journal.head_seq, hash: journal.head_hash },
    async start() {
      return afterSeq > 0 ? { seq: afterSeq, hash: await readEntryHash(database, journal, afterSeq) } : undefined;
    },
    async *pages() {
      for await (const page of readAuditPages(reader, range)) {
        // Yield, so that appends can run and the next page's query is sent.
        await yieldToLoop();
        signal?.throwIfAborted();
        yield page;
      }
    },
    pause: () => yieldToLoop(),
    checkRest() {
      if (strayEntry === undefined) return;
      throw new DamageFound("modified", strayEntry, `an entry is stored at ${strayEntry}, outside the chain`);
    },
  };
}

function storedProjection(reader: Reader, snapshot: Snapshot, genesis: Genesis): ProjectionInspector<AuditPage> {
  const { journal, labelRows, strayProjection } = snapshot;
  const check = new ProjectionCheck(journal, genesis);
  const index = new IndexCheck(reader, journal);
  return {
    get damage() {
      return check.damage;
    },
    addEntry: (entry, line) => check.addEntry(entry, line),
    async endPage(page) {
      await check.checkIndex(index);
      check.endPage(page);
    },
    end() {
      check.end(labelRows);
      if (strayProjection === undefined) return;
      check.report(strayProjection, `an artifact row names entry ${strayProjection}, which does not exist`);
    },
  };
}

function storedSeals(reader: Reader, snapshot: Snapshot, check: EvidenceCheck): SealLoader {
  return new SealLoader(check, addSealPages(reader, snapshot, check));
}

async function* addSealPages(
  reader: Reader,
  { journal, lastSealSeq }: Snapshot,
  check: EvidenceCheck,
): AsyncGenerator<void> {
  const pages = lastSealSeq === undefined ? [] : eachSealPage(reader, journal.journal_key, lastSealSeq);
  for await (const rows of pages) {
    for (const { seq, line } of rows) {
      const seal = check.addSeal(line);
      if (seal && (seal.seq !== seq || formatSeal(seal) !== line)) {
        check.report("modified", seq, `the seal stored at ${seq} was moved or respelled`);
      }
    }
    await yieldToLoop();
    yield;
  }
  // A seal past the head is left out here, because the walk reports it as a truncation.
  const { sealed_seq: recordedSeq } = journal;
  if (recordedSeq !== (lastSealSeq ?? null) && (lastSealSeq ?? 0) <= journal.head_seq) {
    const message = `the newest seal is recorded at ${recordedSeq}, but is not the newest that is stored`;
    check.report("missing", recordedSeq ?? 0, message);
  }
}

async function takeSnapshot(reader: Reader, name: JournalName): Promise<Snapshot> {
  const journal = await requireJournal(reader, name);
  const { journal_key: journalKey, head_seq: headSeq } = journal;
  const lastSeal = await findNewestSeal(reader, journalKey);
  return {
    journal,
    labelRows: await reader.all(selectLabelRows({ journalKey })),
    lastSealSeq: lastSeal?.seq,
    lastSealLine: lastSeal?.line,
    strayEntry: await findStrayRow(reader, "journal_entries", journalKey, headSeq),
    strayProjection: await findStrayRow(reader, "journal_entry_artifacts", journalKey, headSeq),
  };
}
