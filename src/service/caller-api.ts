import { type Caller, requireSource } from "../access/caller.js";
import type {
  AppendRequest,
  AppendResult,
  CreatedJournal,
  CreateRequest,
  EntryPage,
  EntryRange,
  Head,
  Journal,
  JournalApi,
  LabelChange,
} from "../journal/api.js";
import { JournalError } from "../journal/errors.js";
import { normalizeCreateRequest } from "../journal/genesis.js";
import { maxReadBytes, tooLarge } from "../journal/limits.js";
import type { SearchPage, SearchQuery } from "../journal/search.js";
import { pageSize } from "../journal/search-filter.js";
import type { VerifyOptions, VerifyResult } from "../journal/verdict.js";
import { readByteRange, readLines } from "../store/entry-reads.js";
import type { JournalName } from "../store/journal-rows.js";
import { changeLabels, closeJournal } from "./control-entries.js";
import { headOf } from "./heads.js";
import type { ServiceParts } from "./journal-service.js";
import { createJournal, describeJournal } from "./journals.js";
import { prepareAppend } from "./prepare-append.js";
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
      normalizeCreateRequest(request),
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
    const { writer, grant } = this.#caller;
    const prepared = prepareAppend(request, writer, (source) => requireSource(grant, source));
    return this.#parts.engine.append({ ...prepared, journalKey: await this.#parts.heads.keyOf(this.#name(journalId)) });
  }

  async closeJournal(journalId: string): Promise<Head> {
    const { database, heads } = this.#parts;
    const state = await closeJournal(database, await heads.keyOf(this.#name(journalId)), this.#caller.writer);
    heads.publish(state);
    return headOf(state);
  }

  async changeLabels(journalId: string, change: LabelChange): Promise<Head> {
    const { database, heads } = this.#parts;
    const state = await changeLabels(database, await heads.keyOf(this.#name(journalId)), this.#caller.writer, change);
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

  search(query: SearchQuery): Promise<SearchPage> {
    const scope = { tenantId: this.#caller.tenantId, journalIds: this.#caller.grant.journalIds };
    return search(this.#parts.database, this.#parts.keyring, scope, query);
  }

  verify(journalId: string, options: VerifyOptions = {}): Promise<VerifyResult> {
    return verifyJournal(this.#parts.database, this.#name(journalId), options);
  }

  #name(journalId: string): JournalName {
    return { tenantId: this.#caller.tenantId, journalId };
  }
}

function checkCount(value: number, what: string): void {
  if (!Number.isSafeInteger(value) || value < 0)
    throw new JournalError("bad_request", `${what} must be a whole number from 0`);
}
