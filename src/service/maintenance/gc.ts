import { removeDrafts } from "../../blobs/durable-files.js";
import type { GcOptions, GcReport } from "../../core/admin-api.js";
import { JournalError } from "../../core/errors.js";
import { mountKeyPrefix, spoolKeyPrefix } from "../../core/ids.js";
import type { Database } from "../../store/database.js";
import type { JournalName } from "../../store/tables/journal-rows.js";
import { deleteRequest, type RequestKey, readRequestsAfter } from "../../store/tables/maintenance-rows.js";
import { applyRetention, type RetentionNeeds } from "./apply-retention.js";
import { collectLooseBlobs, collectUploads } from "./collect-uploads.js";
import { deleteJournal } from "./deletion.js";
import { inStepsThatFit, shrinkStore } from "./free-space.js";
import { type Pace, paceOf } from "./pace.js";

const dayMs = 86_400_000;

const keysPerBatch = 1000;

/** A thorough collection reads every idempotency key, to find those of journals that an admin has deleted. */
export async function collectGarbage(
  needs: RetentionNeeds,
  options: GcOptions & { isThorough?: boolean },
): Promise<GcReport> {
  const { database, artifacts, archiveFolder } = needs;
  const pace = paceOf(options);
  const graceStartMs = Math.max(0, Date.now() - (options.graceMs ?? dayMs));
  if (!pace.dryRun) await removeDrafts(archiveFolder, graceStartMs);
  const retention = await applyRetention(needs, pace);
  const looksAtAllKeys = options.isThorough || options.keyWindowMs !== undefined || retention.deleted_journals > 0;
  const unattachedUploads = await collectUploads(database, pace, graceStartMs);
  const blobs = await collectLooseBlobs(database, artifacts, pace, graceStartMs);
  if (blobs.refusal) retention.failures.push(blobs.refusal);
  const report = {
    ...retention,
    unattached_uploads: unattachedUploads,
    blobs: blobs.count,
    idempotency_keys: await expireKeys(database, pace, looksAtAllKeys ? "" : mountKeyPrefix, options.keyWindowMs),
  };
  await shrinkStore(database, pace);
  return report;
}

/** An admin's deletion, which gives its room back at once. Resolves to the journal's number of entries. */
export async function deleteAndFree(needs: RetentionNeeds, pace: Pace, name: JournalName): Promise<number> {
  const entries = await deleteJournal(needs, pace, name, "admin");
  if (pace.dryRun) return entries;
  const { refusal } = await collectLooseBlobs(needs.database, needs.artifacts, pace, 0);
  await shrinkStore(needs.database, pace);
  if (refusal) throw new JournalError("forbidden", `journal ${name.journalId} is deleted, but ${refusal}`);
  return entries;
}

/** Deletes the idempotency keys that start with `prefix` and have expired. A mount's keys last a day. */
async function expireKeys(
  database: Database,
  pace: Pace,
  prefix: string,
  windowMs = Number.POSITIVE_INFINITY,
): Promise<number> {
  let after: RequestKey = { append_id: prefix, journal_key: 0 };
  let count = 0;
  await inStepsThatFit(database, pace, keysPerBatch, async (size) => {
    const batch = await readRequestsAfter(database, after, size);
    const rows = batch.filter((row) => row.append_id.startsWith(prefix));
    const expired = rows.filter((row) => {
      const lifeMs = lifeOfKey(row.append_id, windowMs);
      return row.absence === "deleted" || Date.now() - row.created_at >= lifeMs;
    });
    if (!pace.dryRun && expired.length > 0) {
      await database.transaction((transaction) => transaction.write(expired.map(deleteRequest)));
    }
    count += expired.length;
    // A mount's keys rise with time, so those after a page of young ones are young too.
    if (rows.length === 0 || (prefix === mountKeyPrefix && expired.length === 0)) return false;
    after = rows.at(-1) as RequestKey;
    return true;
  });
  return count;
}

function lifeOfKey(key: string, windowMs: number): number {
  if (key.startsWith(spoolKeyPrefix)) return Number.POSITIVE_INFINITY;
  return key.startsWith(mountKeyPrefix) ? dayMs : windowMs;
}
