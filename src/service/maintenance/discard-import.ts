import { actorName } from "../../core/entry/fields.js";
import { JournalError } from "../../core/errors.js";
import type { Identity } from "../../core/schemas/basics.js";
import type { Database } from "../../store/database.js";
import { backdateUploads } from "../../store/tables/artifact-rows.js";
import { deleteUnfinishedImport } from "../../store/tables/import-rows.js";
import { findJournal, type JournalRow, lockStates, updateJournal } from "../../store/tables/journal-rows.js";
import type { SystemJournal } from "../system-journal.js";
import { collectUploads } from "./collect-uploads.js";
import { deleteEntryRows } from "./delete-entry-rows.js";
import type { Pace } from "./pace.js";

/** Earlier than any upload's own time. */
const longAgoMs = 1;

/** Who uploads the artifacts of an archive. */
export function importerOf(journalId: string): Identity {
  return { type: "import", id: journalId };
}

/**
 * Takes away what an import that stopped halfway has stored, and resolves to its number of entries. Nobody ever saw
 * the journal, so it leaves no tombstone, and the archive can be imported again.
 */
export async function discardImport(
  { database, system }: { database: Database; system: SystemJournal },
  pace: Pace,
  found: JournalRow,
): Promise<number> {
  if (pace.dryRun) return found.head_seq;
  const { tenant_id: tenantId, journal_id: journalId, journal_key: journalKey } = found;
  if (found.deleted_at === null) await system.record(tenantId, "journal.import.discarded", { journal_id: journalId });
  // An import that is still running sees `deleted_at` at its next step, and stops.
  const journal = await database.transaction(async (transaction) => {
    await lockStates(transaction, [journalKey]);
    const locked = await findJournal(transaction, { tenantId, journalId });
    if (locked?.absence !== "importing")
      throw new JournalError("conflict", `the import of ${journalId} has just ended: look at it, then delete it again`);
    await transaction.run(updateJournal(journalKey, { deleted_at: Date.now() }));
    return locked;
  });
  await deleteEntryRows(database, pace, journal);
  await database.run(backdateUploads(tenantId, actorName(importerOf(journalId)), longAgoMs));
  await collectUploads(database, pace, longAgoMs);
  await database.transaction((transaction) => transaction.write(deleteUnfinishedImport(journalKey)));
  return journal.head_seq;
}
