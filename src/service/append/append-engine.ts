import { hasCode, JournalError } from "../../core/errors.js";
import type { AppendResult } from "../../core/schemas/entry.js";
import { type Database, type Transaction, WriteConflict } from "../../store/database.js";
import type { Indexer } from "../../store/search/indexer.js";
import { readEntryHash } from "../../store/tables/entry-reads.js";
import { type JournalState, lockStates } from "../../store/tables/journal-rows.js";
import { findRequests, findUsedKeys } from "../../store/tables/request-rows.js";
import { type AttachmentCheck, checkAttachments } from "./attachment-check.js";
import { type GroupPlan, type KnownRequest, planGroup, type QueuedAppend } from "./group-plan.js";
import type { Heads } from "./heads.js";

const maxGroupEntries = 2000;
const maxGroupBytes = 4 * 1024 * 1024;
const maxQueuedBytes = 96 * 1024 * 1024;

interface PendingAppend extends QueuedAppend {
  resolve(result: AppendResult): void;
  reject(error: unknown): void;
}

/** Commits the requests that are waiting as one transaction, and answers each after the commit. */
export class AppendEngine {
  /** Told of each commit that succeeds, with the entries that it added. */
  onCommit: ((durationMs: number, entries: number) => void) | undefined;
  readonly #database: Database;
  readonly #heads: Heads;
  readonly #indexer: Indexer;
  #queue: PendingAppend[] = [];
  #queuedBytes = 0;
  #committingRequests = 0;
  #isScheduled = false;
  readonly #commits = new Set<Promise<void>>();
  readonly #holds = new Set<Promise<void>>();
  /** Journals in a running commit. Their next requests wait, which keeps each journal's order. */
  readonly #busy = new Set<number>();
  /** Journals whose head another process moved last time. Guessing it again would waste a commit. */
  readonly #contended = new Set<number>();
  readonly #tenantsWaiting = new Set<string>();

  constructor(database: Database, heads: Heads, indexer: Indexer) {
    this.#database = database;
    this.#heads = heads;
    this.#indexer = indexer;
  }

  /** The appends that have no answer yet, those in a running commit included. */
  get waiting(): { requests: number; bytes: number } {
    return { requests: this.#queue.length + this.#committingRequests, bytes: this.#queuedBytes };
  }

  append(append: QueuedAppend): Promise<AppendResult> {
    if (this.#queuedBytes + append.sizeBytes > maxQueuedBytes) {
      return Promise.reject(new JournalError("rate_limited", "too many appends are waiting for the store; try again"));
    }
    return new Promise((resolve, reject) => {
      this.#queuedBytes += append.sizeBytes;
      this.#queue.push(Object.assign(append, { resolve, reject }));
      this.#schedule();
    });
  }

  /** Runs `work` while this process commits nothing to the journal. Other journals go on. */
  async whileAppendsPaused<Result>(journalKey: number, work: () => Promise<Result>): Promise<Result> {
    while (this.#busy.has(journalKey)) await Promise.race([...this.#commits, ...this.#holds]);
    this.#busy.add(journalKey);
    const working = work();
    const release = (): void => {
      this.#busy.delete(journalKey);
      this.#holds.delete(hold);
      this.#schedule();
    };
    const hold: Promise<void> = working.then(release, release);
    this.#holds.add(hold);
    return working;
  }

  /** Resolves when every request so far is answered. */
  async drain(): Promise<void> {
    while (this.#queue.length > 0 || this.#commits.size + this.#holds.size > 0) {
      this.#startCommits();
      await Promise.all([...this.#commits, ...this.#holds]);
    }
  }

  // No timer: a group is whatever arrived in one turn of the event loop, or during the last commit.
  #schedule(): void {
    if (this.#isScheduled || this.#queue.length === 0) return;
    this.#isScheduled = true;
    setImmediate(() => {
      this.#isScheduled = false;
      this.#startCommits();
    });
  }

  #startCommits(): void {
    while (this.#commits.size < this.#database.driver.commitLanes) {
      const group = this.#takeGroup();
      if (group.length === 0) return;
      const journalKeys = [...new Set(group.map((append) => append.journalKey))];
      for (const key of journalKeys) this.#busy.add(key);
      this.#committingRequests += group.length;
      const commit: Promise<void> = this.#commitAndAnswer(group, journalKeys).then(() => {
        for (const key of journalKeys) this.#busy.delete(key);
        for (const append of group) this.#queuedBytes -= append.sizeBytes;
        this.#committingRequests -= group.length;
        this.#commits.delete(commit);
        this.#schedule();
      });
      this.#commits.add(commit);
    }
  }

  #takeGroup(): PendingAppend[] {
    const group: PendingAppend[] = [];
    const left: PendingAppend[] = [];
    let entries = 0;
    let bytes = 0;
    for (const append of this.#queue) {
      const isFull = entries >= maxGroupEntries || bytes >= maxGroupBytes;
      if (isFull || this.#busy.has(append.journalKey) || this.#waitsForIndex(append.caller.tenantId)) {
        left.push(append);
      } else {
        group.push(append);
        entries += append.drafts.length;
        bytes += append.sizeBytes;
      }
    }
    this.#queue = left;
    return group;
  }

  /** A tenant whose index has fallen far behind waits for it, and the others go on. If it cannot be built, the appends fail. */
  #waitsForIndex(tenantId: string): boolean {
    if (this.#tenantsWaiting.has(tenantId)) return true;
    const waiting = this.#indexer.waitForRoom(tenantId);
    if (!waiting) return false;
    this.#tenantsWaiting.add(tenantId);
    const hold: Promise<void> = waiting
      .catch((error) => this.#refuseQueued(tenantId, error))
      .then(() => {
        this.#tenantsWaiting.delete(tenantId);
        this.#holds.delete(hold);
        this.#schedule();
      });
    this.#holds.add(hold);
    return true;
  }

  #refuseQueued(tenantId: string, error: unknown): void {
    const refused = this.#queue.filter((append) => append.caller.tenantId === tenantId);
    this.#queue = this.#queue.filter((append) => append.caller.tenantId !== tenantId);
    for (const append of refused) {
      this.#queuedBytes -= append.sizeBytes;
      append.reject(error);
    }
  }

  async #commitAndAnswer(group: readonly PendingAppend[], journalKeys: readonly number[]): Promise<void> {
    try {
      const startedAtMs = performance.now();
      const { outcomes, extensions } = await this.#commit(group, journalKeys);
      const entries = extensions.reduce((total, { addedEntries }) => total + addedEntries, 0);
      this.onCommit?.(performance.now() - startedAtMs, entries);
      for (const { next, addedEntries, addedBytes } of extensions) {
        this.#heads.publish(next);
        this.#indexer.noteAppended(next.tenant_id, addedEntries, addedBytes);
      }
      outcomes.forEach((outcome, index) => {
        if (outcome instanceof JournalError) group[index]?.reject(outcome);
        else group[index]?.resolve(outcome);
      });
    } catch (error) {
      const failure = error instanceof WriteConflict ? rowsPastHead(error) : error;
      // One damaged journal must not fail the others that shared its commit.
      if (journalKeys.length > 1 && hasCode(failure, "storage_inconsistency")) {
        for (const key of journalKeys) {
          const ownAppends = group.filter((append) => append.journalKey === key);
          await this.#commitAndAnswer(ownAppends, [key]);
        }
      } else {
        for (const append of group) append.reject(failure);
      }
    }
  }

  /**
   * First guesses that the heads are as this process last saw them and that the keys are new, which
   * needs no read. The store refuses a wrong guess, and then the group is planned again under a lock.
   */
  async #commit(group: readonly QueuedAppend[], journalKeys: readonly number[]): Promise<GroupPlan> {
    const remembered = journalKeys.map((key) => this.#heads.remembered(key));
    const guessed = remembered.filter((state) => state !== undefined);
    const mayGuess =
      guessed.length === journalKeys.length &&
      guessed.every((state) => state.closed_at === null && !this.#contended.has(state.journal_key)) &&
      !group.some((append) => append.hasArtifacts || append.events);
    let failedTries = 0;
    if (mayGuess) {
      const plan = planGroup(group, guessed, []);
      try {
        await this.#database.driver.write(plan.writes);
        return plan;
      } catch (error) {
        // The write may have committed. The locked retry looks up the idempotency keys, so nothing is stored twice.
        if (hasCode(error, "unavailable")) failedTries++;
      }
    }
    return this.#database.transaction(async (transaction) => {
      const states = await lockStates(transaction, journalKeys);
      this.#noteContention(guessed, states);
      const attachments = new Map<QueuedAppend, AttachmentCheck>();
      for (const append of group) {
        if (append.hasArtifacts) attachments.set(append, await checkAttachments(transaction, append));
      }
      const known = await knownRequests(transaction, group, states);
      const eventKeys = group.flatMap((append) => append.events?.flatMap((event) => event.knownKeys) ?? []);
      const storedEvents = new Set(await findUsedKeys(transaction, eventKeys));
      const plan = planGroup(group, states, known, attachments, storedEvents);
      await transaction.write(plan.writes);
      return plan;
    }, failedTries);
  }

  #noteContention(guessed: readonly JournalState[], stored: readonly JournalState[]): void {
    const guessedHashes = new Map(guessed.map((state) => [state.journal_key, state.head_hash]));
    for (const { journal_key: key, head_hash: hash } of stored) {
      const wasMoved = guessedHashes.has(key) && guessedHashes.get(key) !== hash;
      if (wasMoved) this.#contended.add(key);
      else this.#contended.delete(key);
    }
  }
}

/** The requests of the group that were committed before. */
async function knownRequests(
  transaction: Transaction,
  group: readonly QueuedAppend[],
  states: readonly JournalState[],
): Promise<KnownRequest[]> {
  const present = states.filter((state) => state.absence === null);
  if (present.length === 0) return [];
  const appendIds = group.map((append) => append.key);
  const journalKeys = present.map((state) => state.journal_key);
  const requests = await findRequests(transaction, appendIds, journalKeys);
  const known: KnownRequest[] = [];
  for (const request of requests) {
    const journal = states.find((state) => state.journal_key === request.journal_key) as JournalState;
    known.push({ ...request, head_hash: await readEntryHash(transaction, journal, request.last_seq) });
  }
  return known;
}

function rowsPastHead(cause: WriteConflict): JournalError {
  return new JournalError(
    "storage_inconsistency",
    'the store has rows past the journal\'s head: run "journal verify"',
    { cause },
  );
}
