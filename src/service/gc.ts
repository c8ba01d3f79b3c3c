import { collectLooseBlobs, collectUploads } from "./collect-uploads.js";
import type { ServiceParts } from "./journal-service.js";
import { type SweepOptions, startSweep } from "./sweep.js";

const defaultGraceMs = 86_400_000;

export interface GcOptions extends SweepOptions {
  /** How long an upload may wait for an entry to refer to it. */
  graceMs?: number | undefined;
}

/** How many of each were deleted or, in a dry run, would be. */
export interface GcReport {
  unattached_uploads: number;
  blobs: number;
}

export async function collectGarbage(parts: ServiceParts, options: GcOptions = {}): Promise<GcReport> {
  const sweep = startSweep(parts, options);
  const graceStartMs = Date.now() - (options.graceMs ?? defaultGraceMs);
  return {
    unattached_uploads: await collectUploads(sweep, graceStartMs),
    blobs: await collectLooseBlobs(sweep, Math.max(0, graceStartMs)),
  };
}
