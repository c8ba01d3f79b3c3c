import type { AppendRequest, Bytes, JournalApi } from "../core/api.js";
import { hasCode, JournalError, leavesOutcomeUnknown } from "../core/errors.js";
import { rechunk } from "../core/rechunk.js";

/** About what the service adds to each entry: ids, times, hashes and the writer. */
const envelopeBytes = 600;
/** What making a journal or changing its labels counts as, besides its request. */
const documentBytes = 1000;
const uploadStepBytes = 1024 * 1024;
const maxLastWordsBytes = 256 * 1024;

/** The calls that add to the store. */
export type Writes = Pick<JournalApi, "createJournal" | "changeLabels" | "append" | "uploadArtifact">;

/** Counts a writer's bytes against a limit. */
export interface Meter {
  /** Throws `storage_full` if there is no room. `isLastWords` is for a runner's record of its gaps and its end. */
  take(bytes: number, isLastWords: boolean): void | Promise<void>;
  /** The write for which these bytes were taken is over, whatever its outcome. */
  settle?(bytes: number): void;
  /** They were not stored after all. */
  refund?(bytes: number): void | Promise<void>;
}

/** Whether the request was stored before, going by its keys. */
export type ReplayTest = (journalId: string, request: AppendRequest) => Promise<boolean>;

/** The same calls, each counted first. Sealing and closing are free, so a journal can always be ended. */
export function metered(api: Writes, meter: Meter, isReplay?: ReplayTest): Writes {
  /** A refund that fails only leaves the count too high. */
  const refund = async (bytes: number): Promise<void> => {
    await Promise.resolve(meter.refund?.(bytes)).catch(() => {});
  };

  async function spend<Result extends object>(bytes: number, write: () => Promise<Result>): Promise<Result> {
    try {
      const result = await write();
      if ("idempotent" in result && result.idempotent) await refund(bytes);
      return result;
    } catch (error) {
      if (!leavesOutcomeUnknown(error)) await refund(bytes);
      throw error;
    } finally {
      meter.settle?.(bytes);
    }
  }

  async function writeDocument<Result extends object>(request: unknown, write: () => Promise<Result>): Promise<Result> {
    const bytes = documentBytes + 2 * Buffer.byteLength(JSON.stringify(request) ?? "");
    await meter.take(bytes, false);
    return spend(bytes, write);
  }

  return {
    createJournal: (request) => writeDocument(request, () => api.createJournal(request)),
    changeLabels: (journalId, change) => writeDocument(change, () => api.changeLabels(journalId, change)),
    async append(journalId, request) {
      const bytes = bytesOf(request);
      try {
        await meter.take(bytes, false);
      } catch (error) {
        if (!hasCode(error, "storage_full")) throw error;
        // A replay stores nothing, and refusing it would tell its writer that the entries are missing.
        if (await isReplay?.(journalId, request)) return api.append(journalId, request);
        if (!isLastWords(request, bytes)) throw error;
        await meter.take(bytes, true);
      }
      return spend(bytes, () => api.append(journalId, request));
    },
    async uploadArtifact(bytes, exactHash) {
      if (bytes instanceof Uint8Array) {
        await meter.take(bytes.length + envelopeBytes, false);
        return spend(bytes.length + envelopeBytes, () => api.uploadArtifact(bytes, exactHash));
      }
      let takenBytes = 0;
      let refusal: unknown;
      async function* counted(given: Exclude<Bytes, Uint8Array>): AsyncGenerator<Buffer> {
        for await (const step of rechunk(given, uploadStepBytes)) {
          const stepBytes = step.length + envelopeBytes;
          try {
            await meter.take(stepBytes, false);
          } catch (error) {
            refusal = error;
            throw error;
          }
          takenBytes += stepBytes;
          meter.settle?.(stepBytes);
          yield step;
        }
      }
      try {
        return await api.uploadArtifact(counted(bytes), exactHash);
      } catch (error) {
        await refund(takenBytes);
        throw refusal ?? error;
      }
    },
  };
}

/** The quota of a mount or a run, which lasts as long as its process. A run can always record that it reached it. */
export class Quota implements Meter {
  readonly #limitBytes: number;
  readonly #owner: "mount" | "run";
  #usedBytes = 0;

  constructor(limitBytes: number, owner: "mount" | "run") {
    this.#limitBytes = limitBytes;
    this.#owner = owner;
  }

  take(bytes: number, isLastWords: boolean): void {
    const isExempt = isLastWords && this.#owner === "run";
    if (this.#usedBytes + bytes > this.#limitBytes && !isExempt) throw quotaError(this.#owner, this.#limitBytes);
    this.#usedBytes += bytes;
  }

  refund(bytes: number): void {
    this.#usedBytes -= bytes;
  }
}

export function quotaError(owner: string, limitBytes: number): JournalError {
  return new JournalError("storage_full", `this write would pass the ${owner}'s quota of ${limitBytes} bytes`);
}

function bytesOf({ entries }: AppendRequest): number {
  let bytes = 0;
  for (const entry of entries) bytes += Buffer.byteLength(entry) + envelopeBytes;
  return bytes;
}

/** Only a runner has this source. Its command cannot write with it. */
function isLastWords({ entries, source }: AppendRequest, bytes: number): boolean {
  if (source !== "gateway_observed" || bytes > maxLastWordsBytes) return false;
  try {
    return entries.every((entry) => /^(?:record\.gap$|run\.)/.test(JSON.parse(String(entry)).type));
  } catch {
    return false;
  }
}
