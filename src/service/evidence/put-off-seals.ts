import type { Reader } from "../../store/database.js";
import { findStates, type JournalState } from "../../store/tables/journal-rows.js";

const maxJournals = 100;

/**
 * The journals whose seal was refused. Their rows' wait for a seal starts again at each refusal, so only this tells how
 * long they have really waited.
 */
export class PutOffSeals {
  readonly #firstRefused = new Map<number, JournalState>();

  note(state: JournalState): void {
    const known = this.#firstRefused.get(state.journal_key);
    const isNews = known ? known.sealed_seq !== state.sealed_seq : this.#firstRefused.size < maxJournals;
    if (isNews) this.#firstRefused.set(state.journal_key, state);
  }

  /** When the longest of the waits began. It forgets the journals that have been sealed or deleted since. */
  async earliestMs(reader: Reader): Promise<number | undefined> {
    const refused = [...this.#firstRefused.values()];
    if (refused.length === 0) return undefined;
    const states = await findStates(reader, [...this.#firstRefused.keys()]);
    const waitStarts: number[] = [];
    for (const { journal_key: key, sealed_seq: sealedSeq, unsealed_since: sinceMs } of refused) {
      const now = states.find((state) => state.journal_key === key);
      const isWaiting = now?.absence === null && now.unsealed_since !== null && now.sealed_seq === sealedSeq;
      if (isWaiting && sinceMs !== null) waitStarts.push(sinceMs);
      else this.#firstRefused.delete(key);
    }
    return waitStarts.length > 0 ? Math.min(...waitStarts) : undefined;
  }
}
