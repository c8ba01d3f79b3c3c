import { setTimeout as sleep } from "node:timers/promises";
import type { ServiceParts } from "./journal-service.js";

/** Long maintenance. It goes in small transactions, each of which leaves the store sound, so it can be stopped and run again. */
export interface Sweep {
  parts: ServiceParts;
  dryRun: boolean;
  /** Between batches: lets writers in, other processes' too, and throws when the sweep is to stop. */
  pause(): Promise<void>;
}

export interface SweepOptions {
  dryRun?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

export function startSweep(parts: ServiceParts, { dryRun = false, signal }: SweepOptions): Sweep {
  return { parts, dryRun, pause: () => sleep(dryRun ? 0 : 5, undefined, { signal }) };
}
