import { createHash, createHmac } from "node:crypto";
import { type Caller, requireSource } from "../../access/caller.js";
import type { AppendRequest } from "../../core/api.js";
import { sortByName, spillSummary } from "../../core/entry/artifact.js";
import { checkBatch } from "../../core/entry/batch-limits.js";
import { type EntryDraft, goesToSummary, normalizeEntry } from "../../core/entry/entry-draft.js";
import type { Source } from "../../core/entry/source.js";
import { blamingEntry, JournalError } from "../../core/errors.js";
import { checkIdempotencyKey } from "../../core/ids.js";
import { isJsonObject, type Json, type JsonObject, parseJson } from "../../core/json/json.js";
import { decodeUtf8 } from "../../core/json/record-bytes.js";
import { maxEntryValues, maxInlineSummaryBytes, maxJsonDepth } from "../../core/limits.js";
import {
  type Fingerprinter,
  limitFingerprints,
  type Redactor,
  withoutFingerprints,
} from "../../core/secrets/redactor.js";
import { refuseSecret } from "../redact-requests.js";

/** 132 bits, which is plenty to tell two requests apart and keeps the stored row small. */
const requestHashChars = 22;

/** A request that is valid, whatever the state of its journal. */
export interface PreparedAppend {
  key: string;
  drafts: EntryDraft[];
  caller: Caller;
  source: Source;
  /** Covers the entries, the writer and the source: a key is a replay only when all three repeat. */
  requestHash: string;
  sizeBytes: number;
  hasArtifacts: boolean;
}

export interface Prepared {
  append: PreparedAppend;
  /** The summaries that must be stored as artifacts before the append. */
  spills: Buffer[];
}

export function prepareAppend(
  request: AppendRequest,
  caller: Caller,
  redactor: Redactor,
  fingerprint?: Fingerprinter,
): Prepared {
  const preparation = new Preparation(request, caller, redactor, fingerprint);
  preparation.draftAll();
  return preparation.finish();
}

/** Parses, redacts and normalizes a request, an entry at a time. */
export class Preparation {
  readonly #sizeBytes: number;
  readonly #request: AppendRequest;
  readonly #caller: Caller;
  readonly #redactor: Redactor;
  readonly #fingerprint: Fingerprinter | undefined;
  readonly #drafts: EntryDraft[] = [];
  /** The indexes of the entries whose summaries lost a secret. */
  readonly #redactedSummaries: number[] = [];
  #source: Source | undefined;

  constructor(request: AppendRequest, caller: Caller, redactor: Redactor, fingerprint?: Fingerprinter) {
    checkIdempotencyKey(request.idempotencyKey);
    refuseSecret(redactor, request.idempotencyKey, "the idempotency key");
    this.#sizeBytes = checkBatch(request.entries);
    this.#request = request;
    this.#caller = caller;
    this.#redactor = redactor;
    this.#fingerprint = fingerprint;
  }

  /** Takes the next entry, and says whether there is another. */
  draftNext(): boolean {
    const { entries } = this.#request;
    const index = this.#drafts.length;
    blamingEntry(index, () => {
      const draft = normalizeEntry(this.#readEntry(index));
      this.#checkSource(draft);
      this.#drafts.push(draft);
    });
    return index + 1 < entries.length;
  }

  draftAll(): void {
    let hasMore = true;
    while (hasMore) hasMore = this.draftNext();
  }

  finish(): Prepared {
    const drafts = this.#drafts;
    const caller = this.#caller;
    const source = this.#source as Source;
    const requestHash = hashRequest(drafts, caller, source);
    const spills: Buffer[] = [];
    for (const [index, draft] of drafts.entries()) {
      if (needsSpill(draft)) spills.push(spill(draft, this.#redactedSummaries.includes(index)));
    }
    const hasArtifacts = drafts.some((draft) => draft.artifactRefs.length > 0);
    const key = this.#request.idempotencyKey;
    return { append: { key, drafts, caller, source, requestHash, sizeBytes: this.#sizeBytes, hasArtifacts }, spills };
  }

  /** The entry without its secrets. */
  #readEntry(index: number): Json {
    const written = this.#request.entries[index] as string | Buffer;
    const text = typeof written === "string" ? written : decodeUtf8(written, "the entry");
    const given = parseJson(text, maxJsonDepth, maxEntryValues);
    if (!isJsonObject(given) || !this.#redactor.mayAffect(text)) return given;
    const entry = this.#redactor.entry(given, this.#fingerprint && limitFingerprints(this.#fingerprint, text.length));
    if (hasOtherSummary(given, entry)) this.#redactedSummaries.push(index);
    return entry;
  }

  #checkSource(draft: EntryDraft): void {
    const claimed = claimedSource(draft, this.#request.source);
    if (claimed === this.#source) return;
    requireSource(this.#caller.grant, claimed);
    this.#source ??= claimed;
    if (claimed === this.#source) return;
    throw new JournalError(
      "validation_failed",
      `a request has one source, but this one has ${this.#source} and ${claimed}`,
    );
  }
}

/** A fingerprint shows that two secrets are the same, within a tenant, and is no help in guessing one. */
export function fingerprinter(tenantId: string, key: () => Uint8Array): Fingerprinter {
  return (secret) => `hmac-sha256:${createHmac("sha256", key()).update(`${tenantId}\0${secret}`).digest("hex")}`;
}

function claimedSource(draft: EntryDraft, requestSource: Source | undefined): Source {
  const claimed = draft.source ?? requestSource ?? "self_reported";
  if (requestSource === undefined || claimed === requestSource || claimed === "self_reported") return claimed;
  throw new JournalError(
    "forbidden",
    `the entry claims source ${claimed}, but its writer was started as ${requestSource}`,
  );
}

function needsSpill({ summary }: EntryDraft): boolean {
  // A UTF-16 unit takes one to three bytes, so most need no count.
  if (summary.length > maxInlineSummaryBytes) return true;
  return summary.length * 3 > maxInlineSummaryBytes && Buffer.byteLength(summary) > maxInlineSummaryBytes;
}

/** Redaction copies only the values that it changes. */
function hasOtherSummary(given: JsonObject, redacted: JsonObject): boolean {
  return Object.keys(given).some((key) => goesToSummary(key, redacted[key]) && redacted[key] !== given[key]);
}

function spill(draft: EntryDraft, isRedacted: boolean): Buffer {
  const { bytes, ref, inline } = spillSummary(draft.summary);
  if (isRedacted) ref.redacted = true;
  draft.summary = inline;
  draft.artifactRefs = sortByName([...draft.artifactRefs, ref]);
  return bytes;
}

function hashRequest(drafts: readonly EntryDraft[], { writer }: Caller, source: Source): string {
  const fields = drafts.map((draft) => [
    draft.type,
    draft.schemaVersion,
    draft.status,
    draft.occurredMs,
    draft.actor,
    draft.parentEntryId,
    draft.correlationId,
    draft.subjects,
    draft.artifactRefs,
  ]);
  const envelopes = JSON.stringify([writer.type, writer.id, source, fields]);
  const summaries = withoutFingerprints(drafts.map((draft) => draft.summary).join("\n"));
  return createHash("sha256").update(envelopes).update(summaries).digest("base64url").slice(0, requestHashChars);
}
