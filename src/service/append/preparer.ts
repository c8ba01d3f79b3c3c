import type { Caller } from "../../access/caller.js";
import type { AppendRequest } from "../../core/api.js";
import { asBuffer } from "../../core/bytes.js";
import { Pacer } from "../../core/pacer.js";
import type { RedactionRules } from "../../core/secrets/redaction-rules.js";
import type { Redactor } from "../../core/secrets/redactor.js";
import type { Span } from "../../core/secrets/spans.js";
import { JsonThreads } from "../../store/json-threads.js";
import { copyToMove } from "../../store/moved-bytes.js";
import type { Keyring } from "../keyring.js";
import type { PrepareCalls } from "./prepare.thread.js";
import { fingerprinter, Preparation, type Prepared } from "./prepare-append.js";
import { partyOf } from "./writer-order.js";

/** The hardest entry of this size takes some 25 ms. */
const maxLoopEntryChars = 64 * 1024;
/** An operator's patterns are matched far more slowly than our own rules. */
const maxLoopEntryCharsWithPatterns = 4 * 1024;
/** The last step hashes the whole request. */
const maxLoopRequestChars = 1024 * 1024;

/** Prepares each append where it holds no one up: a small one at once, a long one in slices, and a large one in a thread. */
export class Preparer {
  readonly #redactor: Redactor;
  readonly #keyring: Keyring | undefined;
  readonly #threads: JsonThreads<PrepareCalls>;
  readonly #maxLoopChars: number;

  /** Without a `keyring`, secrets get no fingerprints. */
  constructor(redactor: Redactor, rules: RedactionRules, keyring: Keyring | undefined) {
    this.#redactor = redactor;
    this.#keyring = keyring;
    this.#threads = new JsonThreads("prepare", rules);
    this.#maxLoopChars = rules.patterns ? maxLoopEntryCharsWithPatterns : maxLoopEntryChars;
  }

  prepare(request: AppendRequest, caller: Caller): Prepared | Promise<Prepared> {
    const { entries } = request;
    const chars = entries.reduce((total, entry) => total + entry.length, 0);
    if (chars > maxLoopRequestChars || entries.some((entry) => entry.length > this.#maxLoopChars))
      return this.#prepareInThread(request, caller);
    const keyring = this.#keyring;
    const fingerprint = keyring && fingerprinter(caller.tenantId, () => fingerprintKeyOf(keyring));
    return inSlices(new Preparation(request, caller, this.#redactor, fingerprint), new Pacer());
  }

  /** Where the secrets are in a piece of an upload. */
  spans(text: string, caller: Caller): Span[] | Promise<Span[]> {
    if (text.length <= this.#maxLoopChars) return this.#redactor.spans(text);
    return this.#threads.run(partyOf(caller), text.length, (thread) => thread.call("spans", text));
  }

  close(): Promise<void> {
    return this.#threads.close();
  }

  async #prepareInThread({ entries, ...request }: AppendRequest, caller: Caller): Promise<Prepared> {
    let key: Buffer | undefined;
    let keyError: unknown;
    try {
      key = this.#keyring && fingerprintKeyOf(this.#keyring);
    } catch (error) {
      // Only an entry with a secret needs the key.
      keyError = error;
    }
    // Entries are parsed one at a time, so the largest decides how much memory the job takes.
    const longest = Math.max(...entries.map((entry) => entry.length));
    const prepared = await this.#threads.run(partyOf(caller), longest, async (thread) => {
      const copies = await Promise.all(entries.map((entry) => (typeof entry === "string" ? entry : copyToMove(entry))));
      return thread.call("prepare", request, copies, caller, key && new Uint8Array(key), Boolean(this.#keyring));
    });
    if (prepared === "needs key") throw keyError;
    return { append: prepared.append, spills: prepared.spills.map(asBuffer) };
  }
}

function fingerprintKeyOf(keyring: Keyring): Buffer {
  return keyring.current("fingerprint").secret;
}

function inSlices(preparation: Preparation, pacer: Pacer): Prepared | Promise<Prepared> {
  while (preparation.draftNext()) {
    if (pacer.isDue) return pacer.pause().then(() => inSlices(preparation, pacer));
  }
  return preparation.finish();
}
