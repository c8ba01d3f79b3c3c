import { join } from "node:path";
import { verifyArchive } from "../../archive/verify-archive.js";
import { writeWhole } from "../../blobs/durable-files.js";
import type { RetentionReport } from "../../core/admin-api.js";
import { endOf, type RetentionPeriod } from "../../core/entry/retention.js";
import { hasCode, JournalError } from "../../core/errors.js";
import {
  findState,
  type JournalName,
  type JournalRow,
  retentionOf,
  updateJournal,
} from "../../store/tables/journal-rows.js";
import { readRetentionStates } from "../../store/tables/maintenance-rows.js";
import { type ExportNeeds, exportJournal } from "../evidence/export.js";
import { requireJournal } from "../journals.js";
import { seqBatches } from "../seq-batches.js";
import { dropUnneededArtifacts } from "./delete-entry-rows.js";
import { type DeletionNeeds, deleteJournal } from "./deletion.js";
import type { Pace } from "./pace.js";

const journalsPerBatch = 1000;

export interface RetentionNeeds extends DeletionNeeds, ExportNeeds {
  archiveFolder: string;
}

export async function applyRetention(needs: RetentionNeeds, pace: Pace): Promise<RetentionReport> {
  const report: RetentionReport = {
    archived_journals: 0,
    journals_past_artifacts: 0,
    deleted_journals: 0,
    failures: [],
  };
  let afterKey = 0;
  for (;;) {
    const states = await readRetentionStates(needs.database, afterKey, journalsPerBatch);
    if (states.length === 0) return report;
    for (const state of states) {
      const name = { tenantId: state.tenant_id, journalId: state.journal_id };
      const hasRunningPolicy = state.absence === null && state.retention !== null && state.closed_at !== null;
      try {
        if (state.absence === "deleting") await deleteJournal(needs, pace, name, "retention");
        else if (hasRunningPolicy) await applyPolicy(needs, pace, name, report);
      } catch (error) {
        if (!(error instanceof JournalError)) throw error;
        const wasOvertaken = hasRunningPolicy && (await isDeletedByAnother(needs, name, error));
        if (!wasOvertaken) report.failures.push(`${name.journalId}: ${error.message}`);
      }
      afterKey = state.journal_key;
    }
    await pace.pause();
  }
}

/** Every daemon collects too. A journal that another collector is deleting looks gone or damaged to this one. */
async function isDeletedByAnother(needs: RetentionNeeds, name: JournalName, error: JournalError): Promise<boolean> {
  if (!hasCode(error, "gone", "storage_inconsistency")) return false;
  const state = await findState(needs.database, name);
  return state?.absence === "deleting" || state?.absence === "deleted";
}

async function applyPolicy(
  needs: RetentionNeeds,
  pace: Pace,
  name: JournalName,
  report: RetentionReport,
): Promise<void> {
  const journal = await requireJournal(needs.database, name);
  const retention = retentionOf(journal);
  const hasEnded = (period: RetentionPeriod): boolean => {
    const endMs = endOf(retention, period, journal.closed_at);
    return endMs !== undefined && endMs <= Date.now();
  };
  const mayLoseData = retention?.keep_hot_for === undefined || hasEnded("keep_hot_for");
  const deletes = mayLoseData && hasEnded("delete_after");
  const releases = mayLoseData && hasEnded("keep_artifacts_for") && journal.artifacts !== "dropped";
  const lacksArchive = retention?.archive_after !== undefined && journal.archived_at === null;
  // A policy that asks for an archive gets it before anything is lost.
  if (lacksArchive && (hasEnded("archive_after") || deletes || releases)) {
    if (!pace.dryRun) await archive(needs, journal);
    report.archived_journals++;
  }
  if (deletes) {
    await deleteJournal(needs, pace, name, "retention");
    report.deleted_journals++;
  } else if (releases) {
    report.journals_past_artifacts++;
    if (!pace.dryRun) await releaseArtifacts(needs, pace, journal);
  }
}

/** "released" tells other journals that this one needs its artifacts no longer, and "dropped" that the work is done. */
async function releaseArtifacts({ database, system }: DeletionNeeds, pace: Pace, journal: JournalRow): Promise<void> {
  if (journal.artifacts === null) {
    await system.record(journal.tenant_id, "journal.artifacts.expired", { journal_id: journal.journal_id });
  }
  await database.run(updateJournal(journal.journal_key, { artifacts: "released" }));
  for (const range of seqBatches(journal)) {
    await dropUnneededArtifacts(database, journal.tenant_id, range);
    await pace.pause();
  }
  await database.run(updateJournal(journal.journal_key, { artifacts: "dropped" }));
}

async function archive(needs: RetentionNeeds, journal: JournalRow): Promise<void> {
  const path = join(needs.archiveFolder, journal.tenant_id, `${journal.journal_id}.tar`);
  const requireSound = async (draft: string): Promise<void> => {
    const { result } = await verifyArchive(draft, { trustedKeys: await needs.trustedKeys.forJournal(journal) });
    if (result.ok) return;
    const problem = result.problems?.[0]?.message;
    throw new JournalError("storage_inconsistency", `its archive does not verify, so it is kept: ${problem}`);
  };
  try {
    await writeWhole(path, exportJournal(needs, journal), requireSound);
  } catch (cause) {
    const { syscall, code } = cause as NodeJS.ErrnoException;
    if (syscall === undefined) throw cause;
    throw new JournalError("unavailable", `its archive cannot be written (${code}), so it is kept`, { cause });
  }
  await needs.database.run(updateJournal(journal.journal_key, { archived_at: Date.now() }));
}
