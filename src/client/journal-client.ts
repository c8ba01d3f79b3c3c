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
import { checkBatch } from "../core/entry/batch-limits.js";
import { notFoundError } from "../core/errors.js";
import type { VerifyOptions } from "../core/evidence/verdict.js";
import { checkIdempotencyKey, isJournalId, newId } from "../core/ids.js";
import { joinJsonArray } from "../core/json/array-elements.js";
import { parseJson } from "../core/json/json.js";
import { feedContractVersion, maxJsonDepth } from "../core/limits.js";
import { splitLines } from "../core/lines.js";
import type { AttesterStatus, AttestersReply } from "../core/schemas/attesters.js";
import type { AppendResult, StoredArtifact } from "../core/schemas/entry.js";
import type { CheckpointReply, Seal, SealsSummary, VerifyResult } from "../core/schemas/evidence.js";
import type {
  ActivateReply,
  FeedAudit,
  FeedAuditReply,
  FeedCursor,
  FeedPage,
  FeedPageReply,
  FeedQuery,
} from "../core/schemas/feed.js";
import type { GrepPage, GrepQuery } from "../core/schemas/grep.js";
import type { CreatedJournal, CreateRequest, Head, Journal, LabelChange } from "../core/schemas/journal.js";
import type { ProofReply } from "../core/schemas/proof.js";
import type { RunPage, RunQuery } from "../core/schemas/runs.js";
import type { SearchQuery } from "../core/schemas/search.js";
import type { WriterTerms } from "../core/schemas/writer-terms.js";
import { nextCursorHeader, parseMatch } from "../core/search/search.js";
import { type ClientOptions, type Exchange, HttpTransport } from "./http-transport.js";

const longPollMs = 20_000;
/** A server that has stopped moving bytes for this long has dropped the connection itself, or is dead. */
const longWorkMs = 60_000;

/** `JournalApi` over HTTP. A call is repeated, under the same key, until it is answered or its deadline passes. */
export class JournalClient implements JournalApi {
  readonly #http: HttpTransport;

  constructor(options: ClientOptions) {
    this.#http = new HttpTransport(options);
  }

  get description(): string {
    return this.#http.description;
  }

  /** The id is chosen here, so that a repeat cannot make a second journal. */
  async createJournal(request: CreateRequest = {}): Promise<CreatedJournal> {
    return this.#http.json(post("/v1/journals", { ...request, journal_id: request.journal_id ?? newId("jrn") }));
  }

  async getJournal(journalId: string): Promise<Journal> {
    return this.#http.json({ method: "GET", path: pathOf(journalId) });
  }

  async getHead(journalId: string): Promise<Head> {
    return this.#http.json({ method: "GET", path: pathOf(journalId, "/head") });
  }

  async waitForHead(journalId: string, afterSeq: number, signal?: AbortSignal): Promise<Head> {
    const query = { after_seq: afterSeq, wait_ms: longPollMs };
    for (;;) {
      const head = await this.#http.json<Head>({
        method: "GET",
        path: pathOf(journalId, "/head"),
        query,
        patienceMs: longPollMs,
        signal,
      });
      if (head.seq !== afterSeq || head.closed) return head;
    }
  }

  async append(journalId: string, { entries, idempotencyKey, source }: AppendRequest): Promise<AppendResult> {
    checkIdempotencyKey(idempotencyKey);
    checkBatch(entries);
    return this.#http.json({
      method: "POST",
      path: pathOf(journalId, "/entries"),
      query: source && { source },
      headers: { "content-type": "application/json", "idempotency-key": idempotencyKey },
      body: await joinJsonArray(entries),
    });
  }

  async closeJournal(journalId: string): Promise<Head> {
    return this.#http.json({ method: "POST", path: pathOf(journalId, "/close") });
  }

  async changeLabels(journalId: string, change: LabelChange): Promise<Head> {
    return this.#http.json(post(pathOf(journalId, "/labels"), change));
  }

  async readEntries(journalId: string, { afterSeq, limit }: EntryRange): Promise<EntryPage> {
    const query = { after_seq: afterSeq, limit, fill: false };
    const { body: lines } = await this.#http.send({ method: "GET", path: pathOf(journalId, "/entries"), query });
    return { lines, count: Array.from(splitLines(lines)).length };
  }

  async readBytes(journalId: string, offset: number, length: number): Promise<Buffer> {
    // HTTP has no empty range.
    const headers = { range: `bytes=${offset}-${offset + Math.max(length, 1) - 1}` };
    const { body } = await this.#http.send({ method: "GET", path: pathOf(journalId, "/entries"), headers });
    return body.subarray(0, length);
  }

  async uploadArtifact(bytes: Bytes, exactHash?: string): Promise<StoredArtifact> {
    const path = `/v1/journal-artifacts${exactHash === undefined ? "" : `/${normalizeArtifactHash(exactHash)}`}`;
    const headers = { "content-type": "application/octet-stream" };
    return this.#http.json({
      method: exactHash === undefined ? "POST" : "PUT",
      path,
      headers,
      body: bytes,
      patienceMs: longWorkMs,
    });
  }

  async *readArtifact(
    journalId: string,
    seq: number,
    name: string,
    { offset = 0, length }: ByteRange = {},
  ): AsyncGenerator<Buffer> {
    if (length === 0) return;
    const path = pathOf(journalId, `/entries/${Number(seq)}/artifacts/${encodeURIComponent(name)}`);
    yield* this.#http.stream({
      method: "GET",
      path,
      headers: { range: `bytes=${offset}-${length === undefined ? "" : offset + length - 1}` },
    });
  }

  async listArtifactSeqs(journalId: string, { afterSeq, limit }: EntryRange): Promise<number[]> {
    return this.#http.json({
      method: "GET",
      path: pathOf(journalId, "/artifacts"),
      query: { after_seq: afterSeq, limit },
    });
  }

  async search(query: SearchQuery): Promise<SearchPage> {
    const { headers, body } = await this.#http.send({ method: "GET", path: "/v1/journal-entries", query });
    const matches = linesOf(body).map(parseMatch);
    return { matches, nextCursor: (headers[nextCursorHeader] as string | undefined) ?? null };
  }

  async grep(query: GrepQuery): Promise<GrepPage> {
    return this.#http.json({ method: "GET", path: "/v1/grep", query, patienceMs: longWorkMs });
  }

  async listRuns(query: RunQuery): Promise<RunPage> {
    return this.#http.json({ method: "GET", path: "/v1/runs", query, patienceMs: longWorkMs });
  }

  async verify(journalId: string, { scopes, mode, against, signal }: VerifyOptions = {}): Promise<VerifyResult> {
    const query = { mode, against, scope: scopes && ["chain", ...scopes].join(",") };
    return this.#http.json({
      method: "GET",
      path: pathOf(journalId, "/verify"),
      query,
      patienceMs: longWorkMs,
      signal,
    });
  }

  async sealJournal(journalId: string): Promise<Seal> {
    return this.#http.json({ method: "POST", path: pathOf(journalId, "/seal") });
  }

  async listSeals(journalId: string, fromSeq: number, limit: number): Promise<Seal[]> {
    const { body } = await this.#http.send({
      method: "GET",
      path: pathOf(journalId, "/seals"),
      query: { from_seq: fromSeq, limit },
    });
    return linesOf(body).map((line) => JSON.parse(line));
  }

  async describeSeals(journalId: string): Promise<SealsSummary> {
    return this.#http.json({ method: "GET", path: pathOf(journalId, "/seals/summary") });
  }

  async prove(journalId: string, seqs: readonly number[]): Promise<ProofReply> {
    const query = { seq: seqs.map(String) };
    return this.#http.json({ method: "GET", path: pathOf(journalId, "/proof"), query, patienceMs: longWorkMs });
  }

  async describeAttesters(): Promise<AttesterStatus[]> {
    const reply: AttestersReply = await this.#http.json({ method: "GET", path: "/v1/attesters" });
    return reply.attesters;
  }

  async getCheckpoint(): Promise<CheckpointReply> {
    return this.#http.json({ method: "GET", path: "/v1/checkpoint", patienceMs: longWorkMs });
  }

  async *exportJournal(journalId: string, range: ExportRange = {}): AsyncGenerator<Buffer> {
    const query = { after: range.after, through: range.through };
    yield* this.#http.stream({ method: "GET", path: pathOf(journalId, "/export"), query, patienceMs: longWorkMs });
  }

  async readChanges(journalId: string, query: FeedQuery): Promise<FeedPage> {
    const { body } = await this.#http.send(feedRequest(journalId, "", query));
    // Not JSON.parse, which would round the numbers in entries.
    return (parseJson(body.toString(), 2 * maxJsonDepth) as unknown as FeedPageReply).page;
  }

  async auditChanges(journalId: string, query: FeedQuery): Promise<FeedAudit> {
    return (await this.#http.json<FeedAuditReply>(feedRequest(journalId, "/audit", query))).audit;
  }

  async activateChanges(journalId: string): Promise<FeedCursor> {
    return (await this.#http.json<ActivateReply>(feedRequest(journalId, "/activate"))).baseline;
  }

  /** The token's rights, and how the server redacts what it writes. */
  async describeWriter(): Promise<WriterTerms> {
    return this.#http.json({ method: "GET", path: "/v1/writer" });
  }

  /** Drops open connections. A program ends without this too. */
  close(): void {
    this.#http.close();
  }
}

/** An id holds nothing that a path must escape, and anything else names no journal. */
function pathOf(journalId: string, rest = ""): string {
  if (!isJournalId(journalId)) throw notFoundError(journalId);
  return `/v1/journals/${journalId}${rest}`;
}

function post(path: string, document: object): Exchange {
  return { method: "POST", path, headers: { "content-type": "application/json" }, body: JSON.stringify(document) };
}

function feedRequest(journalId: string, rest: string, query?: FeedQuery): Exchange {
  return post(pathOf(journalId, `/changes${rest}`), { contract_version: feedContractVersion, query });
}

function linesOf(body: Buffer): string[] {
  return body.toString().split("\n").slice(0, -1);
}
