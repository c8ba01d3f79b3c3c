// Prepares large appends, and looks for secrets in uploads. On the event loop, either could hold up every writer for seconds.
import { workerData } from "node:worker_threads";
import type { Caller } from "../../access/caller.js";
import type { AppendRequest } from "../../core/api.js";
import { blamingEntry } from "../../core/errors.js";
import { maxBatchBytes } from "../../core/limits.js";
import { type RedactionRules, redactorFor } from "../../core/secrets/redaction-rules.js";
import type { Span } from "../../core/secrets/spans.js";
import { movedBytes, takeText } from "../../store/moved-bytes.js";
import { answerCalls } from "../../store/threads.js";
import { fingerprinter, Preparation, type PreparedAppend } from "./prepare-append.js";

export interface PrepareCalls {
  /** Only an entry with a secret needs the `fingerprintKey`. */
  prepare(
    request: Omit<AppendRequest, "entries">,
    entries: (string | Uint8Array)[],
    caller: Caller,
    fingerprintKey: Uint8Array | undefined,
    wantsFingerprints: boolean,
  ): Promise<{ append: PreparedAppend; spills: Uint8Array[] } | "needs key">;
  spans(text: string): Promise<Span[]>;
}

const redactor = redactorFor(workerData as RedactionRules);

answerCalls<PrepareCalls>({
  async prepare(request, given, caller, fingerprintKey, wantsFingerprints) {
    const entries = given.map((entry, index) => blamingEntry(index, () => takeText(entry)));
    let lackedKey = false;
    const noteLack = (): undefined => {
      lackedKey = true;
    };
    const fingerprint = fingerprintKey ? fingerprinter(caller.tenantId, () => fingerprintKey) : noteLack;
    const preparation = new Preparation({ ...request, entries }, caller, await redactor, fingerprint);
    preparation.draftAll();
    if (lackedKey && wantsFingerprints) return "needs key";
    // The parsed values are garbage now, and the last step makes two more copies of the summary.
    if (entries.some((entry) => entry.length > maxBatchBytes)) globalThis.gc?.();
    const { append, spills } = preparation.finish();
    return { append, spills: spills.map(movedBytes) };
  },
  spans: async (text) => (await redactor).spans(text),
});
