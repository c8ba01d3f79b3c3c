import type { Caller } from "../access/caller.js";
import type {
  AppendRequest,
  ByteRange,
  Bytes,
  EntryPage,
  EntryRange,
  ExportRange,
  JournalApi,
  SearchPage,
} from "../core/api.js";
import { normalizeArtifactHash } from "../core/entry/artifact.js";
import { findArtifactRef } from "../core/entry/find-artifact.js";
import { hasCode, JournalError } from "../core/errors.js";
import type { VerifyOptions } from "../core/evidence/verdict.js";
import { refuseSystemJournal } from "../core/ids.js";
import { maxReadBytes, tooLarge } from "../core/limits.js";
import { formatNote } from "../core/proofs/signed-note.js";
import type { AttesterStatus } from "../core/schemas/attesters.js";
import type { AppendResult, StoredArtifact } from "../core/schemas/entry.js";
import type { CheckpointReply, Seal, SealsSummary, VerifyResult } from "../core/schemas/evidence.js";
import type { FeedAudit, FeedCursor, FeedPage, FeedQuery } from "../core/schemas/feed.js";
import type { GrepPage, GrepQuery } from "../core/schemas/grep.js";
import type { CreatedJournal, CreateRequest, Head, Journal, LabelChange } from "../core/schemas/journal.js";
import type { ProofReply } from "../core/schemas/proof.js";
import type { RunPage, RunQuery } from "../core/schemas/runs.js";
import type { SearchQuery } from "../core/schemas/search.js";
import { pageSize } from "../core/search/search-filter.js";
import { readArtifactSeqs } from "../store/tables/artifact-rows.js";
import { readByteRange, readLines } from "../store/tables/entry-reads.js";
import type { JournalName, JournalRow, JournalState } from "../store/tables/journal-rows.js";
import { findNewestSeal, readSeals } from "../store/tables/seal-rows.js";
import { attachedHashes } from "./append/attachment-check.js";
import { changeLabels } from "./append/control-entries.js";
import type { QueuedAppend } from "./append/group-plan.js";
import { headOf } from "./append/heads.js";
import { draftedEvents } from "./append/keyed-events.js";
import { auditFeedPage, baselineOf, readFeedPage } from "./evidence/feed.js";
import { createJournal, describeJournal, requireJournal } from "./journals.js";
import { listRuns } from "./list-runs.js";
import { draftJournal, redactLabelChange, redactQuery } from "./redact-requests.js";
import { search } from "./search/search.js";
import type { ServiceParts } from "./service-parts.js";

/** Storing a large summary waits for the disk several times, so a few are stored side by side. */
const spillsAtOnce = 4;

/** `JournalApi` on the store, within one caller's tenant. */
export class CallerApi implements JournalApi {
  readonly #parts: ServiceParts;
  readonly #caller: Caller;

  constructor(parts: ServiceParts, caller: Caller) {
    this.#parts = parts;
    this.#caller = caller;
  }

  async createJournal(given: CreateRequest): Promise<CreatedJournal> {
    const { database, redactor } = this.#parts;
    const draft = await draftJournal(redactor, given);
    return createJournal(database, this.#caller.tenantId, this.#caller.writer, draft);
  }

  getJournal(journalId: string): Promise<Journal> {
    return describeJournal(this.#parts.database, this.#name(journalId));
  }

  async getHead(journalId: string): Promise<Head> {
    return headOf(await this.#state(journalId));
  }

  async waitForHead(journalId: string, afterSeq: number, signal?: AbortSignal): Promise<Head> {
    return headOf(await this.#parts.heads.waitToLeave(this.#name(journalId), afterSeq, signal));
  }

  async append(journalId: string, request: AppendRequest): Promise<AppendResult> {
    const { heads, engine, writerOrder } = this.#parts;
    const place = writerOrder.join(this.#caller, journalId, request.idempotencyKey);
    let append: QueuedAppend;
    let committing: Promise<AppendResult>;
    try {
      append = await this.#prepare(journalId, request);
      if (place.ahead) await place.ahead;
      committing = engine.append(append);
    } finally {
      place.leave();
    }
    try {
      return await committing;
    } catch (error) {
      if (!hasCode(error, "not_found")) throw error;
      // The journal was deleted, or the database was restored, since its key was looked up.
      heads.forget();
      return engine.append({ ...append, journalKey: await heads.keyOf(this.#name(journalId)) });
    }
  }

  async closeJournal(journalId: string): Promise<Head> {
    const { heads, sealer } = this.#parts;
    const state = await heads.read(this.#writableName(journalId));
    return headOf(await sealer.close(state, this.#caller.writer));
  }

  async changeLabels(journalId: string, given: LabelChange): Promise<Head> {
    const { database, heads, redactor } = this.#parts;
    const { journal_key: journalKey } = await heads.read(this.#writableName(journalId));
    const { checkLabelChange } = await import("../core/schemas/check-requests.js");
    const change = checkLabelChange(given);
    const state = await changeLabels(database, journalKey, this.#caller.writer, redactLabelChange(redactor, change));
    heads.publish(state);
    return headOf(state);
  }

  async readEntries(journalId: string, { afterSeq, limit }: EntryRange): Promise<EntryPage> {
    checkCount(afterSeq, "after_seq");
    return readLines(this.#parts.database, await this.#state(journalId), afterSeq, pageSize(limit));
  }

  async readBytes(journalId: string, offset: number, length: number): Promise<Buffer> {
    checkCount(offset, "offset");
    checkCount(length, "length");
    if (length > maxReadBytes) throw tooLarge("a range", maxReadBytes, "bytes");
    return readByteRange(this.#parts.database, await this.#state(journalId), offset, length);
  }

  async uploadArtifact(bytes: Bytes, exactHash?: string): Promise<StoredArtifact> {
    const { artifacts, preparer } = this.#parts;
    const redactor = { spans: (text: string) => preparer.spans(text, this.#caller) };
    return artifacts.upload(
      this.#caller,
      bytes,
      exactHash === undefined ? { redactor } : { expectedHash: normalizeArtifactHash(exactHash) },
    );
  }

  async *readArtifact(journalId: string, seq: number, name: string, range: ByteRange = {}): AsyncGenerator<Buffer> {
    checkCount(range.offset ?? 0, "offset");
    checkCount(range.length ?? 0, "length");
    yield* this.#parts.artifacts.read(this.#caller.tenantId, await findArtifactRef(this, journalId, seq, name), range);
  }

  async listArtifactSeqs(journalId: string, { afterSeq, limit }: EntryRange): Promise<number[]> {
    const { journal_key: journalKey } = await this.#state(journalId);
    return readArtifactSeqs(this.#parts.database, journalKey, afterSeq, pageSize(limit));
  }

  async search(query: SearchQuery): Promise<SearchPage> {
    return this.#searchAmong(query, this.#caller.grant.journalIds);
  }

  async grep(given: GrepQuery): Promise<GrepPage> {
    const { grepper, redactor } = this.#parts;
    return grepper.grep(this.#caller, { ...given, ...redactQuery(redactor, given) });
  }

  listRuns(query: RunQuery): Promise<RunPage> {
    const searchAmong = this.#searchAmong.bind(this);
    return listRuns({ database: this.#parts.database, caller: this.#caller, api: this, search: searchAmong }, query);
  }

  async verify(journalId: string, options: VerifyOptions = {}): Promise<VerifyResult> {
    const { verifyJournal } = await import("./evidence/verify.js");
    return verifyJournal(this.#parts, this.#name(journalId), options);
  }

  async sealJournal(journalId: string): Promise<Seal> {
    return this.#parts.sealer.seal(await this.#state(journalId));
  }

  async listSeals(journalId: string, fromSeq: number, limit: number): Promise<Seal[]> {
    const { journal_key: journalKey } = await this.#state(journalId);
    const rows = await readSeals(this.#parts.database, journalKey, fromSeq, pageSize(limit));
    return rows.map((row) => JSON.parse(row.line));
  }

  async describeSeals(journalId: string): Promise<SealsSummary> {
    const journal = await this.#journal(journalId);
    const row = await findNewestSeal(this.#parts.database, journal.journal_key);
    const newest: Seal | undefined = row && JSON.parse(row.line);
    return { size_bytes: journal.seal_bytes, latest_sealed_at: newest?.sealed_at ?? null };
  }

  async prove(journalId: string, seqs: readonly number[]): Promise<ProofReply> {
    const { prove } = await import("./proofs/prove.js");
    return prove(this.#parts, await this.#journal(journalId), seqs);
  }

  describeAttesters(): Promise<AttesterStatus[]> {
    return this.#parts.attestation.describe();
  }

  async getCheckpoint(): Promise<CheckpointReply> {
    const { sealLog } = this.#parts;
    const checkpoint = await sealLog.checkpoint();
    return { checkpoint: formatNote(checkpoint), verifier_key: String(sealLog.verifierKey()) };
  }

  async *exportJournal(journalId: string, range: ExportRange = {}): AsyncGenerator<Buffer> {
    const { exportJournal } = await import("./evidence/export.js");
    yield* exportJournal(this.#parts, await this.#journal(journalId), range);
  }

  async readChanges(journalId: string, query: FeedQuery): Promise<FeedPage> {
    return readFeedPage(this.#parts.database, await this.#journal(journalId), query);
  }

  async auditChanges(journalId: string, query: FeedQuery): Promise<FeedAudit> {
    return auditFeedPage(this.#parts.database, await this.#journal(journalId), query);
  }

  async activateChanges(journalId: string): Promise<FeedCursor> {
    return baselineOf(await this.#journal(journalId));
  }

  #searchAmong(query: SearchQuery, journalIds: readonly string[] | undefined): Promise<SearchPage> {
    const { index, keyring, redactor } = this.#parts;
    return search(index, keyring, { tenantId: this.#caller.tenantId, journalIds }, redactQuery(redactor, query));
  }

  #state(journalId: string): Promise<JournalState> {
    return this.#parts.heads.read(this.#name(journalId));
  }

  #journal(journalId: string): Promise<JournalRow> {
    return requireJournal(this.#parts.database, this.#name(journalId));
  }

  #writableName(journalId: string): JournalName {
    refuseSystemJournal(journalId);
    return this.#name(journalId);
  }

  /** Does all that comes before the engine, which includes storing large summaries. */
  async #prepare(journalId: string, request: AppendRequest): Promise<QueuedAppend> {
    const { heads, preparer, artifacts } = this.#parts;
    const { append, spills } = await preparer.prepare(request, this.#caller);
    const name = this.#writableName(journalId);
    const journalKey = await heads.keyOf(name);
    while (spills.length > 0) {
      const some = spills.splice(0, spillsAtOnce);
      await Promise.all(some.map((spill) => artifacts.upload(this.#caller, spill, {})));
    }
    if (append.hasArtifacts) {
      const lostBlobIds = await artifacts.findLostBlobs(name.tenantId, attachedHashes(append));
      Object.assign(append, { lostBlobIds });
    }
    const events = request.events && draftedEvents(request.events, append, this.#parts.keyring);
    return Object.assign(append, { journalId, journalKey, events, furtherKeys: request.furtherKeys });
  }

  #name(journalId: string): JournalName {
    return { tenantId: this.#caller.tenantId, journalId };
  }
}

function checkCount(value: number, what: string): void {
  if (!Number.isSafeInteger(value) || value < 0)
    throw new JournalError("bad_request", `${what} must be a whole number from 0`);
}
