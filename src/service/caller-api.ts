import { createHmac } from "node:crypto";
import type { Caller } from "../access/caller.js";
import type {
  AppendRequest,
  AppendResult,
  ByteRange,
  Bytes,
  CreatedJournal,
  CreateRequest,
  EntryPage,
  EntryRange,
  Head,
  Journal,
  JournalApi,
  LabelChange,
  StoredArtifact,
} from "../journal/api.js";
import { findArtifactRef, normalizeArtifactHash } from "../journal/artifact.js";
import { JournalError } from "../journal/errors.js";
import { normalizeCreateRequest } from "../journal/genesis.js";
import { maxReadBytes, tooLarge } from "../journal/limits.js";
import type { SearchPage, SearchQuery } from "../journal/search.js";
import { pageSize } from "../journal/search-filter.js";
import type { VerifyOptions, VerifyResult } from "../journal/verdict.js";
import { readArtifactSeqs } from "../store/artifact-rows.js";
import { readByteRange, readLines } from "../store/entry-reads.js";
import type { JournalName } from "../store/journal-rows.js";
import { changeLabels, closeJournal } from "./control-entries.js";
import { headOf } from "./heads.js";
import type { ServiceParts } from "./journal-service.js";
import { createJournal, describeJournal } from "./journals.js";
import { prepareAppend } from "./prepare-append.js";
import { redactCreateRequest, redactLabelChange, redactQuery } from "./redact-requests.js";
import { search } from "./search.js";
import { verifyJournal } from "./verify.js";

/** `JournalApi` on the store, within one caller's tenant. */
export class CallerApi implements JournalApi {
  readonly #parts: ServiceParts;
  readonly #caller: Caller;

  constructor(parts: ServiceParts, caller: Caller) {
    this.#parts = parts;
    this.#caller = caller;
  }

  async createJournal(request: CreateRequest): Promise<CreatedJournal> {
    return createJournal(
      this.#parts.database,
      this.#caller.tenantId,
      this.#caller.writer,
      normalizeCreateRequest(redactCreateRequest(this.#parts.redactor, request)),
    );
  }

  getJournal(journalId: string): Promise<Journal> {
    return describeJournal(this.#parts.database, this.#name(journalId));
  }

  async getHead(journalId: string): Promise<Head> {
    return headOf(await this.#parts.heads.read(this.#name(journalId)));
  }

  async waitForHead(journalId: string, afterSeq: number, signal?: AbortSignal): Promise<Head> {
    return headOf(await this.#parts.heads.waitPast(this.#name(journalId), afterSeq, signal));
  }

  async append(journalId: string, request: AppendRequest): Promise<AppendResult> {
    const { heads, engine, redactor, artifacts } = this.#parts;
    const { append, spills } = prepareAppend(request, this.#caller, redactor, (secret) => this.#fingerprint(secret));
    const journalKey = await heads.keyOf(this.#name(journalId));
    for (const spill of spills) await artifacts.upload(this.#caller, spill, {});
    return engine.append({ ...append, journalKey });
  }

  async closeJournal(journalId: string): Promise<Head> {
    const { database, heads } = this.#parts;
    const state = await closeJournal(database, await heads.keyOf(this.#name(journalId)), this.#caller.writer);
    heads.publish(state);
    return headOf(state);
  }

  async changeLabels(journalId: string, change: LabelChange): Promise<Head> {
    const { database, heads } = this.#parts;
    const state = await changeLabels(
      database,
      await heads.keyOf(this.#name(journalId)),
      this.#caller.writer,
      redactLabelChange(this.#parts.redactor, change),
    );
    heads.publish(state);
    return headOf(state);
  }

  async readEntries(journalId: string, { afterSeq, limit }: EntryRange): Promise<EntryPage> {
    checkCount(afterSeq, "after_seq");
    return readLines(
      this.#parts.database,
      await this.#parts.heads.read(this.#name(journalId)),
      afterSeq,
      pageSize(limit),
    );
  }

  async readBytes(journalId: string, offset: number, length: number): Promise<Buffer> {
    checkCount(offset, "offset");
    checkCount(length, "length");
    if (length > maxReadBytes) throw tooLarge("a range", maxReadBytes, "bytes");
    return readByteRange(this.#parts.database, await this.#parts.heads.read(this.#name(journalId)), offset, length);
  }

  async uploadArtifact(bytes: Bytes, exactHash?: string): Promise<StoredArtifact> {
    const { artifacts, redactor } = this.#parts;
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
    const { journal_key: journalKey } = await this.#parts.heads.read(this.#name(journalId));
    return readArtifactSeqs(this.#parts.database, journalKey, afterSeq, pageSize(limit));
  }

  async search(query: SearchQuery): Promise<SearchPage> {
    const scope = { tenantId: this.#caller.tenantId, journalIds: this.#caller.grant.journalIds };
    return search(this.#parts.database, this.#parts.keyring, scope, redactQuery(this.#parts.redactor, query));
  }

  verify(journalId: string, options: VerifyOptions = {}): Promise<VerifyResult> {
    return verifyJournal(this.#parts, this.#name(journalId), options);
  }

  /** Shows that two secrets are the same, within a tenant, and is no help in guessing one. */
  #fingerprint(secret: string): string {
    const key = this.#parts.keyring.current("fingerprint");
    return `hmac-sha256:${createHmac("sha256", key.secret).update(`${this.#caller.tenantId}\0${secret}`).digest("hex")}`;
  }

  #name(journalId: string): JournalName {
    return { tenantId: this.#caller.tenantId, journalId };
  }
}

function checkCount(value: number, what: string): void {
  if (!Number.isSafeInteger(value) || value < 0)
    throw new JournalError("bad_request", `${what} must be a whole number from 0`);
}
