import { adminGrant, adminIdentity, type Caller, defaultTenant } from "../access/caller.js";
import { countThatFit } from "../client/batcher.js";
import type { AppendRequest, Bytes } from "../core/api.js";
import { labelsToMeta, normalizeLabels } from "../core/entry/label.js";
import { closedError, JournalError, quote } from "../core/errors.js";
import { mountKeyPrefix, refuseSystemJournal } from "../core/ids.js";
import type { AppendResult, StoredArtifact } from "../core/schemas/entry.js";
import type { CreatedJournal, CreateRequest, Head, JournalDraft, LabelChange } from "../core/schemas/journal.js";
import { formatTime } from "../core/time.js";
import type { PreparedAppend } from "../service/append/prepare-append.js";
import { draftJournal, redactLabelChange } from "../service/redact-requests.js";
import type { JournalRow, NewWrite, Queue } from "./queue.js";
import type { Checks } from "./server-checks.js";
import type { ServerLink } from "./server-link.js";
import type { Presumption, SpooledHeads } from "./spooled-heads.js";
import { type StampedEntry, stampEntries } from "./stamped-entries.js";
import { Uploads } from "./uploads.js";

export interface SpoolParts {
  queue: Queue;
  link: ServerLink;
  heads: SpooledHeads;
  /** These follow the server's patterns, and so may be replaced at any time. */
  checks(): Checks;
  onWrite(): void;
}

/** Rights were checked before a call gets here, and the server names the writer. */
const caller: Caller = { tenantId: defaultTenant, writer: adminIdentity(), grant: adminGrant };

/** The calls that change a journal. Each is checked and redacted as the server would, and resolves once it is on the disk. */
export class SpooledWrites {
  readonly #parts: SpoolParts;
  readonly #isPresumed: Presumption;

  constructor(parts: SpoolParts, isPresumed: Presumption) {
    this.#parts = parts;
    this.#isPresumed = isPresumed;
  }

  /** A server that answers is asked at once, since only it knows whether the id is free. */
  async createJournal(given: CreateRequest): Promise<CreatedJournal> {
    const { queue, link, checks, onWrite } = this.#parts;
    const draft = await draftJournal(checks().redactor, given);
    const journalId = draft.journal_id;
    const isWaiting = Boolean(queue.findJournal(journalId)?.undelivered);
    const created = isWaiting ? undefined : await link.ask((client) => client.createJournal(draft as CreateRequest));
    if (created) {
      await queue.file.commit(() => queue.addJournal(journalId));
      return created;
    }
    const kind = Object.keys(given).join() === "journal_id" ? "mkdir" : "create";
    const write: NewWrite = { kind, count: 1, body: Buffer.from(JSON.stringify(draft)) };
    const idempotent = await queue.file.commit(() => this.#addCreate(journalId, write));
    onWrite();
    return unmadeJournal(draft, idempotent);
  }

  async append(journalId: string, request: AppendRequest): Promise<AppendResult> {
    const prepared = await this.#parts.checks().preparer.prepare(request, caller);
    const { append } = prepared;
    // Nobody repeats a key that a mount made up, so the spool may join such appends under a key of its own.
    const ownKey = append.key.startsWith(mountKeyPrefix) ? null : append.key;
    const writes = appendWrites(stampEntries(prepared, Date.now()), append, ownKey);
    const idempotent = await this.#change(journalId, (journal) => {
      if (ownKey && this.#isRepeat(journal, append)) return true;
      this.#add(journal, writes);
      if (ownKey) this.#parts.queue.addReceipt(journal, ownKey, append.requestHash);
      return false;
    });
    const unknownPlace = { first_seq: 0, last_seq: 0, head_hash: "" };
    const count = append.drafts.length;
    return { journal_id: journalId, append_id: append.key, ...unknownPlace, count, idempotent, spooled: true };
  }

  async changeLabels(journalId: string, given: LabelChange): Promise<Head> {
    const { checkLabelChange } = await import("../core/schemas/check-requests.js");
    const { add, remove } = redactLabelChange(this.#parts.checks().redactor, checkLabelChange(given));
    const body = Buffer.from(JSON.stringify({ add: normalizeLabels(add), remove: normalizeLabels(remove) }));
    await this.#change(journalId, (journal) => this.#add(journal, [{ kind: "labels", count: 1, body }]));
    return this.#lastSeenHead(journalId);
  }

  async closeJournal(journalId: string): Promise<Head> {
    await this.#change(journalId, (journal) => {
      if (journal.is_closed) return;
      this.#add(journal, [{ kind: "close", count: 1, body: Buffer.from("{}") }]);
      this.#parts.queue.markClosed(journal);
    });
    return this.#lastSeenHead(journalId);
  }

  uploadArtifact(bytes: Bytes, exactHash?: string): Promise<StoredArtifact> {
    const { preparer } = this.#parts.checks();
    return new Uploads(this.#parts.queue).add(bytes, { spans: (text) => preparer.spans(text, caller) }, exactHash);
  }

  /** Commits a change to a journal that exists, as far as can be known. */
  async #change<Result>(journalId: string, change: (journal: JournalRow) => Result): Promise<Result> {
    const { queue, onWrite } = this.#parts;
    refuseSystemJournal(journalId);
    if (!queue.findJournal(journalId)) await this.#lastSeenHead(journalId);
    const result = await queue.file.commit(() => change(queue.findJournal(journalId) ?? queue.addJournal(journalId)));
    onWrite();
    return result;
  }

  #lastSeenHead(journalId: string): Promise<Head> {
    return this.#parts.heads.get(journalId, this.#isPresumed, { mayBeOld: true });
  }

  #add(journal: JournalRow, writes: readonly NewWrite[]): void {
    if (journal.is_closed) throw closedError(journal.journal_id);
    for (const write of writes) this.#parts.queue.add(journal, write);
  }

  /** True if the same request is waiting already. */
  #addCreate(journalId: string, write: NewWrite): boolean {
    const { queue } = this.#parts;
    const known = queue.findJournal(journalId);
    if (known && queue.firstAfter(known, 0)?.body.equals(write.body)) return true;
    if (known) throw new JournalError("conflict", `journal ${journalId} exists already`);
    queue.add(queue.addJournal(journalId), write);
    return false;
  }

  #isRepeat(journal: JournalRow, { key, requestHash }: PreparedAppend): boolean {
    const earlierHash = this.#parts.queue.findReceipt(journal, key);
    if (earlierHash === undefined) return false;
    if (earlierHash === requestHash) return true;
    throw new JournalError("conflict", `idempotency key ${quote(key)} was used for a different request`);
  }
}

/** The stamps can take a request past its limit, and then it becomes several. */
function appendWrites(entries: StampedEntry[], { source }: PreparedAppend, ownKey: string | null): NewWrite[] {
  const writes: NewWrite[] = [];
  while (entries.length > 0) {
    const part = entries.splice(0, countThatFit(entries, 0));
    const hashes = new Set(part.flatMap((entry) => entry.attachments));
    writes.push({
      kind: "append",
      count: part.length,
      source,
      key: writes.length === 0 ? ownKey : null,
      attachments: [...hashes].join(" ") || null,
      body: Buffer.from(`${part.map((entry) => entry.text).join("\n")}\n`),
    });
  }
  return writes;
}

/** What only the server can say is empty. */
function unmadeJournal(draft: JournalDraft, idempotent: boolean): CreatedJournal {
  const unknown = { tenant_id: "", genesis_hash: "", genesis: "" };
  const times = { created_at: formatTime(Date.now()), closed_at: null };
  return { ...draft, ...unknown, ...times, meta: labelsToMeta(draft.labels), idempotent, spooled: true };
}
