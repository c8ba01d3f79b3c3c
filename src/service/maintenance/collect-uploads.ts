import { hasCode } from "../../core/errors.js";
import type { Database } from "../../store/database.js";
import {
  deleteUpload,
  dropArtifact,
  eachArtifactPage,
  isNeeded,
  lockArtifact,
  readLooseBlobs,
  readStaleUploads,
  readUploads,
} from "../../store/tables/artifact-rows.js";
import type { ArtifactStore } from "../artifacts/artifact-store.js";
import type { Pace } from "./pace.js";

const batchRows = 100;

/** Forgets uploads that no entry came to refer to within the grace period, and their bytes if nobody else needs them. */
export async function collectUploads(database: Database, pace: Pace, untilMs: number): Promise<number> {
  let count = 0;
  for (;;) {
    // A dry run removes no rows, so it has to step over those that it has counted.
    const stale = await readStaleUploads(database, untilMs, pace.dryRun ? count : 0, batchRows);
    if (stale.length === 0) return count;
    count += stale.length;
    if (!pace.dryRun) {
      for (const upload of stale) await expireUploads(database, upload.tenant_id, upload.artifact_hash, untilMs);
    }
    await pace.pause();
  }
}

function expireUploads(database: Database, tenantId: string, hash: string, untilMs: number): Promise<void> {
  return database.transaction(async (transaction) => {
    const artifact = await lockArtifact(transaction, tenantId, hash);
    const uploads = await readUploads(transaction, tenantId, hash);
    const expired = uploads.filter((upload) => upload.waiting_since !== null && upload.waiting_since <= untilMs);
    const hasFreshUpload = uploads.some((upload) => (upload.waiting_since ?? 0) > untilMs);
    const isWanted = hasFreshUpload || (await isNeeded(transaction, tenantId, hash));
    await transaction.write(artifact && !isWanted ? dropArtifact(artifact) : expired.map(deleteUpload));
  });
}

export interface CollectedBlobs {
  count: number;
  /** Says so if a place refused to delete some, as S3 does under Object Lock. The next collection tries those again. */
  refusal: string | undefined;
}

/** Deletes the blobs of dropped artifacts, and what interrupted uploads left. A place that fails holds up no other. */
export async function collectLooseBlobs(
  database: Database,
  artifacts: ArtifactStore,
  pace: Pace,
  untilMs: number,
): Promise<CollectedBlobs> {
  const failures = new Map<string, unknown>();
  const refused = { count: 0, firstReason: "" };
  let count = 0;
  let afterId = "";
  for (;;) {
    const blobs = await readLooseBlobs(database, untilMs, afterId, batchRows);
    if (blobs.length === 0) break;
    for (const blob of blobs) {
      afterId = blob.blob_id;
      const place = `${blob.storage_type} ${blob.location}`;
      if (failures.has(place)) continue;
      try {
        if (pace.dryRun || (await artifacts.deleteLooseBlob(blob))) count++;
      } catch (error) {
        if (hasCode(error, "forbidden")) {
          refused.count++;
          refused.firstReason ||= error.message;
        } else failures.set(place, error);
      }
    }
    await pace.pause();
  }
  if (failures.size > 0) throw failures.values().next().value;
  if (!pace.dryRun) await recordPlaces(database, artifacts, pace);
  const refusal = `${refused.count} of the deleted artifacts could not be removed: ${refused.firstReason}`;
  return { count, refusal: refused.count > 0 ? refusal : undefined };
}

async function recordPlaces(database: Database, artifacts: ArtifactStore, pace: Pace): Promise<void> {
  for await (const rows of eachArtifactPage(database, "unplaced")) {
    for (const row of rows) await artifacts.recordPlace(row);
    await pace.pause();
  }
}
