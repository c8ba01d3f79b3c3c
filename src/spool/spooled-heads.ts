import type { HeadOptions } from "../core/api.js";
import { hasCode, JournalError } from "../core/errors.js";
import type { Head } from "../core/schemas/journal.js";
import { formatTime } from "../core/time.js";
import type { JournalRow, Queue } from "./queue.js";
import type { ServerLink } from "./server-link.js";

/** Whether a journal that has never been seen is taken to exist while the server cannot be asked. */
export type Presumption = (journalId: string) => boolean;

/** Heads that say what is undelivered. With the server away, they are the last that were seen. */
export class SpooledHeads {
  readonly #queue: Queue;
  readonly #link: ServerLink;

  constructor(queue: Queue, link: ServerLink) {
    this.#queue = queue;
    this.#link = link;
  }

  async get(journalId: string, isPresumed: Presumption, { mayBeOld }: HeadOptions = {}): Promise<Head> {
    // This is read before the server is asked, so that a head with nothing undelivered covers every write.
    const known = this.#queue.findJournal(journalId);
    const counts = this.#countsOf(known);
    const head = known && mayBeOld ? undefined : await this.#fetch(journalId, known);
    if (head) return { ...head, spool: { ...counts, stale: false } };
    if (known || isPresumed(journalId)) return { ...lastSeenHead(known), spool: { ...counts, stale: true } };
    throw new JournalError("not_found", `the server cannot be asked, and the spool knows of no journal ${journalId}`);
  }

  /** Undefined if the server is away, or lacks a journal for which writes are waiting. */
  async #fetch(journalId: string, known: JournalRow | undefined): Promise<Head | undefined> {
    try {
      const head = await this.#link.ask((client) => client.getHead(journalId));
      if (head && JSON.stringify(head) !== known?.head)
        await this.#note(() => this.#queue.rememberHead(journalId, head));
      return head;
    } catch (error) {
      if (!known || !hasCode(error, "not_found", "gone")) throw error;
      if (known.undelivered > 0) return undefined;
      await this.#note(() => this.#forget(journalId));
      throw error;
    }
  }

  #forget(journalId: string): void {
    const journal = this.#queue.findJournal(journalId);
    if (journal?.undelivered === 0) this.#queue.removeJournal(journal);
  }

  /** A full disk must not fail a read. */
  #note(change: () => void): Promise<void> {
    return this.#queue.file.commit(change).catch(() => {});
  }

  #countsOf(journal: JournalRow | undefined): { undelivered: number; refused: number } {
    if (!journal?.undelivered) return { undelivered: 0, refused: 0 };
    return { undelivered: journal.undelivered, refused: countRefused(this.#queue, journal) };
  }
}

/** What a refusal holds up counts as refused too, since it will not go out by itself. */
export function countRefused(queue: Queue, journal: JournalRow): number {
  if (journal.is_held) return journal.undelivered;
  return queue.refused(journal).reduce((total, write) => total + write.count, 0);
}

/** A head that was never seen has an empty hash. */
export function lastSeenHead(journal: JournalRow | undefined): Head {
  if (journal?.head) return JSON.parse(journal.head);
  const time = formatTime(journal?.seen_at ?? Date.now());
  const unsealed = { head_sealed: false, latest_seal_seq: null, closed: false };
  return { seq: 0, head_hash: "", ...unsealed, size_bytes: 0, created_at: time, updated_at: time };
}
