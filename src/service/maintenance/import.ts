import { checkTenantId } from "../../access/caller.js";
import type { ArchiveIndex } from "../../archive/archive-reader.js";
import { type ArchiveFile, ArchiveSet } from "../../archive/archive-set.js";
import { artifactHashOf } from "../../archive/format.js";
import { badArchive, readTar } from "../../archive/tar.js";
import { verifyArchiveSet } from "../../archive/verify-archive.js";
import type { ImportOptions } from "../../core/admin-api.js";
import { createHashOf, formatVersion } from "../../core/entry/genesis.js";
import { JournalError } from "../../core/errors.js";
import { ChainVerifier } from "../../core/evidence/chain-verifier.js";
import { checkChosenJournalId } from "../../core/ids.js";
import { maxSealsPerHead, tooLarge } from "../../core/limits.js";
import { splitLines } from "../../core/lines.js";
import type { Seal, VerifyResult } from "../../core/schemas/evidence.js";
import type { Genesis, Label } from "../../core/schemas/journal.js";
import type { Database, Transaction } from "../../store/database.js";
import type { Query } from "../../store/query.js";
import type { Indexer } from "../../store/search/indexer.js";
import {
  advanceHead,
  findJournal,
  insertJournal,
  type JournalName,
  type JournalRow,
  lockStates,
  updateJournal,
} from "../../store/tables/journal-rows.js";
import { labelWrites } from "../../store/tables/label-rows.js";
import { deleteLabels } from "../../store/tables/maintenance-rows.js";
import { putSeals, recountSealBytes, sealedColumns } from "../../store/tables/seal-rows.js";
import type { ArtifactStore } from "../artifacts/artifact-store.js";
import { ProjectionCheck } from "../evidence/projection-check.js";
import type { TrustedKeys } from "../evidence/trusted-keys.js";
import type { SystemJournal } from "../system-journal.js";
import { importerOf } from "./discard-import.js";
import { type Pace, paceOf } from "./pace.js";

const sealsPerCommit = 500;

export interface ImportNeeds {
  database: Database;
  indexer: Indexer;
  artifacts: ArtifactStore;
  trustedKeys: TrustedKeys;
  system: SystemJournal;
}

/**
 * Nothing is written unless the archive verifies. The journal stays out of sight until it is whole, and a second run
 * goes on from where the first stopped.
 */
export async function importArchive(
  needs: ImportNeeds,
  paths: string | readonly string[],
  options: ImportOptions,
): Promise<VerifyResult> {
  const { database, artifacts, trustedKeys, system } = needs;
  const { publicKeys = [] } = options;
  const archives = await ArchiveSet.open(paths);
  requireStart(archives);
  const { manifest } = archives.last;
  const result = await verifyArchiveSet(archives, {
    skipsArtifacts: options.allowsMissingArtifacts,
    trustedKeys: [...publicKeys, ...(await trustedKeys.forJournal(manifest))],
  });
  if (!result.ok) return result;

  const name = { tenantId: manifest.tenant_id, journalId: manifest.journal_id };
  const genesis = new ChainVerifier(archives.origin).checkGenesis();
  checkTenantId(name.tenantId);
  checkChosenJournalId(name.journalId);
  if (genesis.format !== formatVersion) throw badArchive("its genesis document is not one that this journalfs writes");
  const journal = await findOrBeginJournal(database, name, archives.first, genesis);
  const isStored = journal.absence === null && journal.head_hash === manifest.head_hash;
  if (!isStored && journal.absence === null && journal.genesis_hash === manifest.genesis_hash) {
    const stored = `tenant ${name.tenantId} already has journal ${name.journalId} up to seq ${journal.head_seq}`;
    throw new JournalError("conflict", `${stored}, and an import cannot extend or replace a stored journal`);
  }
  if (!isStored && (journal.absence !== "importing" || journal.genesis_hash !== manifest.genesis_hash)) {
    throw new JournalError("conflict", `tenant ${name.tenantId} has, or once had, another journal ${name.journalId}`);
  }
  const vouch = () => trustedKeys.vouchFor(manifest, { seq: manifest.seq, hash: manifest.head_hash }, publicKeys);
  if (isStored) {
    await vouch();
    return result;
  }

  checkNotDiscarded(journal, journal);
  const pace = paceOf(options);
  for (const file of archives.files) await importArtifacts(artifacts, pace, file);
  const projection = new ProjectionCheck(journal, genesis);
  await importEntries(needs, pace, archives, journal, projection);
  const newestSeal = await importSeals(database, pace, archives, journal);
  await vouch();
  await system.record(name.tenantId, "journal.imported", {
    journal_id: name.journalId,
    seq: manifest.seq,
    head_hash: manifest.head_hash,
  });
  await revealJournal(database, journal, projection.labels, newestSeal);
  return result;
}

/** A store holds a journal from its genesis on, so a later part alone would pass for all of it. */
function requireStart({ segment, first }: ArchiveSet): void {
  if (!segment || segment.after === 0) return;
  throw new JournalError(
    "bad_request",
    `${first.path} is a segment that starts after entry ${segment.after}: import it together with those before it`,
  );
}

function findOrBeginJournal(
  database: Database,
  name: JournalName,
  index: ArchiveIndex,
  genesis: Genesis,
): Promise<JournalRow> {
  const newJournal = {
    genesis,
    genesisBytes: index.genesis,
    genesisHash: index.manifest.genesis_hash,
    createHash: createHashOf(genesis),
  };
  return database.findOrInsert(async (transaction) => {
    const existing = await findJournal(transaction, name);
    if (existing) return existing;
    await transaction.run(insertJournal(newJournal, "importing"));
    return (await findJournal(transaction, name)) as JournalRow;
  });
}

/** Locks the journal's row for the next step of its import. */
async function lockImport(transaction: Transaction, journal: JournalRow): Promise<JournalRow> {
  await lockStates(transaction, [journal.journal_key]);
  const stored = await findJournal(transaction, { tenantId: journal.tenant_id, journalId: journal.journal_id });
  checkNotDiscarded(journal, stored);
  return stored;
}

function checkNotDiscarded(begun: JournalRow, stored: JournalRow | undefined): asserts stored is JournalRow {
  if (
    stored?.journal_key === begun.journal_key &&
    stored.genesis_hash === begun.genesis_hash &&
    stored.deleted_at === null
  )
    return;
  const { journal_id: id } = begun;
  throw new JournalError(
    "conflict",
    `the import of ${id} is being deleted: let "journal admin delete ${id}" finish, then import again`,
  );
}

/** Resolves to the newest. */
async function importSeals(
  database: Database,
  pace: Pace,
  archives: ArchiveSet,
  journal: JournalRow,
): Promise<Seal | undefined> {
  let newest: Seal | undefined;
  let onSameSeq: Seal[] = [];
  const writeFor = (seal: Seal): Query => {
    onSameSeq = onSameSeq[0]?.seq === seal.seq ? [...onSameSeq, seal] : [seal];
    if (onSameSeq.length > maxSealsPerHead) throw tooLarge(`entry ${seal.seq}`, maxSealsPerHead, "seals");
    return putSeals(journal.journal_key, onSameSeq);
  };
  for await (const lines of archives.seals()) {
    const seals = lines.map((line): Seal => JSON.parse(line));
    for (const seal of seals) if (seal.seq >= (newest?.seq ?? 0)) newest = seal;
    while (seals.length > 0) {
      const writes = seals.splice(0, sealsPerCommit).map(writeFor);
      await database.transaction(async (transaction) => {
        const stored = await lockImport(transaction, journal);
        if (stored.absence !== null) await transaction.write(writes);
      });
      await pace.pause();
    }
  }
  return newest;
}

/** The last step: the labels are stored in the transaction that lets callers see the journal. */
function revealJournal(
  database: Database,
  journal: JournalRow,
  labels: Label[],
  newestSeal: Seal | undefined,
): Promise<void> {
  const { journal_key: journalKey } = journal;
  return database.transaction(async (transaction) => {
    const state = await lockImport(transaction, journal);
    if (state.absence === null) return;
    await transaction.write([
      deleteLabels(journalKey),
      ...labelWrites(state, { added: labels, removed: [] }),
      recountSealBytes(journalKey),
      updateJournal(journalKey, { absence: null, ...(newestSeal && sealedColumns(state, newestSeal)) }),
    ]);
  });
}

async function importArtifacts(
  artifacts: ArtifactStore,
  pace: Pace,
  { path, manifest, artifactSizes }: ArchiveFile,
): Promise<void> {
  const importer = { tenantId: manifest.tenant_id, writer: importerOf(manifest.journal_id) };
  if (artifactSizes.size === 0) return;
  for await (const { name, content } of readTar(path)) {
    const expectedHash = artifactHashOf(name);
    if (!expectedHash || !artifactSizes.has(expectedHash)) continue;
    await artifacts.upload(importer, content as AsyncIterable<Buffer>, { expectedHash, isExemptFromQuota: true });
    await pace.pause();
  }
}

/** Checks the chain again as it goes, since the file may have changed. */
async function importEntries(
  { database, indexer }: ImportNeeds,
  pace: Pace,
  archives: ArchiveSet,
  journal: JournalRow,
  projection: ProjectionCheck,
): Promise<void> {
  const chain = new ChainVerifier(archives.origin);
  for await (const lines of archives.lines(() => chain.seq + 1)) {
    let expectedHash = chain.headHash;
    for (const line of splitLines(lines)) {
      projection.addEntry(chain.checkLine(line), line, true);
      if (chain.seq > journal.head_seq) continue;
      // An earlier run stored this entry, so its rows are dropped.
      projection.takeRows();
      expectedHash = chain.headHash;
    }
    if (projection.damage) throw badArchive(projection.damage.message);
    const inserts = projection.takeRows().inserts();
    if (inserts.length === 0) continue;
    const next = { ...journal, ...projection.columns, head_seq: chain.seq, head_hash: chain.headHash };
    await database.transaction(async (transaction) => {
      const stored = await lockImport(transaction, journal);
      if (stored.head_hash === expectedHash) await transaction.write([advanceHead(stored, next), ...inserts]);
      else if (stored.head_hash !== next.head_hash)
        throw new JournalError(
          "conflict",
          'another import of this journal is running, or stopped halfway with another history: "journal admin delete" discards it',
        );
    });
    await indexer.catchUp(journal.tenant_id);
    await pace.pause();
  }
  chain.checkEnd(Math.max(archives.head.seq, journal.head_seq), archives.head.hash);
}
