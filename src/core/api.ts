import type { Source } from "./entry/source.js";
import type { VerifyOptions } from "./evidence/verdict.js";
import type { AttesterStatus } from "./schemas/attesters.js";
import type { AppendResult, StoredArtifact } from "./schemas/entry.js";
import type { CheckpointReply, Seal, SealsSummary, VerifyResult } from "./schemas/evidence.js";
import type { FeedAudit, FeedCursor, FeedPage, FeedQuery } from "./schemas/feed.js";
import type { GrepPage, GrepQuery } from "./schemas/grep.js";
import type { CreatedJournal, CreateRequest, Head, Journal, LabelChange } from "./schemas/journal.js";
import type { ProofReply } from "./schemas/proof.js";
import type { RunPage, RunQuery } from "./schemas/runs.js";
import type { Match, SearchQuery } from "./schemas/search.js";

/** With either of these, an export is a segment: the entries between two seals. */
export interface ExportRange {
  /** A sealed seq, or 0, which is the default. */
  after?: number | undefined;
  /** A later sealed seq: by default the newest. */
  through?: number | undefined;
}

export interface AppendRequest {
  /** One JSON object each, as text or its UTF-8, so that no number is rounded on the way. */
  entries: readonly (string | Buffer)[];
  idempotencyKey: string;
  /**
   * Keys that the same commit marks as used, so that a front end can later tell how many of these entries it has
   * stored. One may be used already only if `idempotencyKey` is. They are not sent over HTTP.
   */
  furtherKeys?: readonly string[] | undefined;
  /** The source of entries that name none. When given, no entry may claim another but `self_reported`. */
  source?: Source | undefined;
  /**
   * For a sender that has no keys, and may group its events differently when it sends them again. These cover the entries
   * in order, and replace `idempotencyKey`. Only the service itself takes them.
   */
  events?: readonly KeyedEvent[] | undefined;
}

/** Entries that are left out of an append if any journal of the tenant has an event with the same time and key. */
export interface KeyedEvent {
  /** It may be a hash of the first entry's summary, secrets included. */
  key: string;
  timeMs: number;
  entryCount: number;
}

export interface HeadOptions {
  /** The caller needs to know little more than that the journal exists, so a spool need not ask its server. */
  mayBeOld?: boolean | undefined;
}

export interface EntryRange {
  afterSeq: number;
  limit: number;
}

export interface EntryPage {
  /** Whole stored lines, each with its newline. */
  lines: Buffer;
  count: number;
}

export interface SearchPage {
  /** Newest first. */
  matches: Match[];
  /** Null at the end of the results. The page that it leads to may be empty. */
  nextCursor: string | null;
}

export type Bytes = Uint8Array | AsyncIterable<Uint8Array>;

export interface ByteRange {
  offset?: number;
  length?: number;
}

/**
 * All that a front end can ask, on behalf of one caller. Failures are `JournalError`s. A call that
 * writes resolves once the change is durable.
 */
export interface JournalApi {
  createJournal(request: CreateRequest): Promise<CreatedJournal>;
  getJournal(journalId: string): Promise<Journal>;
  /** Sees every commit that finished before the call, whichever process made it. */
  getHead(journalId: string, options?: HeadOptions): Promise<Head>;
  /** Resolves once the head is not at `seq` or the journal is closed. Rejects with the signal's reason. */
  waitForHead(journalId: string, seq: number, signal?: AbortSignal): Promise<Head>;

  /** Commits all the entries or none. A refusal of one entry carries its `entryIndex`. */
  append(journalId: string, request: AppendRequest): Promise<AppendResult>;
  /** Appends a last entry and seals it. Closing a closed journal changes nothing. */
  closeJournal(journalId: string): Promise<Head>;
  /** A change that leaves the labels as they are appends nothing. */
  changeLabels(journalId: string, change: LabelChange): Promise<Head>;

  /** Gives fewer than `limit` entries only at the end of the journal or when they are large. */
  readEntries(journalId: string, range: EntryRange): Promise<EntryPage>;
  /** A range of the concatenated lines. It is short only at the end of the journal. */
  readBytes(journalId: string, offset: number, length: number): Promise<Buffer>;
  /** Takes the secrets out of text, unless there is an `exactHash`, which the bytes must then have. */
  uploadArtifact(bytes: Bytes, exactHash?: string): Promise<StoredArtifact>;
  readArtifact(journalId: string, seq: number, name: string, range?: ByteRange): AsyncIterable<Buffer>;
  /** The seqs of the entries that have artifacts. */
  listArtifactSeqs(journalId: string, range: EntryRange): Promise<number[]>;
  search(query: SearchQuery): Promise<SearchPage>;
  /** Searches the text of entries. A page may be empty and still have a cursor. */
  grep(query: GrepQuery): Promise<GrepPage>;
  /** Journals, with what their entries add up to for a caller who may read those. */
  listRuns(query: RunQuery): Promise<RunPage>;
  verify(journalId: string, options?: VerifyOptions): Promise<VerifyResult>;

  /** Sealing a head again gives the same seal, unless the key or the format has changed. */
  sealJournal(journalId: string): Promise<Seal>;
  listSeals(journalId: string, fromSeq: number, limit: number): Promise<Seal[]>;
  /** Costs the same for any number of seals. */
  describeSeals(journalId: string): Promise<SealsSummary>;
  /** Shows that these entries are under a seal, and nothing of any other. It is a `conflict` until one covers them. */
  prove(journalId: string, seqs: readonly number[]): Promise<ProofReply>;
  /** The signed head of the store's log, which covers every seal so far, of every tenant. */
  getCheckpoint(): Promise<CheckpointReply>;
  /** How far the log's witnesses and its time-stamp authority are behind it. Empty if it has none. */
  describeAttesters(): Promise<AttesterStatus[]>;
  /** A tar of the journal as it is now, or of a segment of it. */
  exportJournal(journalId: string, range?: ExportRange): AsyncIterable<Buffer>;
  /** A cursor that is not in the journal's history is a `journal_history_conflict`. */
  readChanges(journalId: string, query: FeedQuery): Promise<FeedPage>;
  auditChanges(journalId: string, query: FeedQuery): Promise<FeedAudit>;
  /** Gives the feed's baseline, and changes nothing. */
  activateChanges(journalId: string): Promise<FeedCursor>;
}
