import { setImmediate as yieldToLoop } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { closeType, controlDraft } from "../../core/entry/control.js";
import { JournalError } from "../../core/errors.js";
import { sealFormat } from "../../core/evidence/seal.js";
import { maxSealsPerHead, tooLarge } from "../../core/limits.js";
import type { Identity } from "../../core/schemas/basics.js";
import type { Seal } from "../../core/schemas/evidence.js";
import type { Write } from "../../store/database.js";
import { EntryRows } from "../../store/tables/entry-rows.js";
import {
  findStates,
  type JournalName,
  type JournalRow,
  type JournalState,
  lockState,
  nameOf,
  updateJournal,
} from "../../store/tables/journal-rows.js";
import { readKeysDueForSeal, readSealsAt, restartFutureWaits, sealWrites } from "../../store/tables/seal-rows.js";
import type { AppendEngine } from "../append/append-engine.js";
import { ChainExtension } from "../append/chain-extension.js";
import type { Heads } from "../append/heads.js";
import { requireJournal } from "../journals.js";
import { JournalTree } from "../proofs/journal-tree.js";
import { type LearningNeeds, learnFromSeals } from "./learn-seals.js";
import { PutOffSeals } from "./put-off-seals.js";
import { isRefusalToSign } from "./signed-history.js";
import type { Signer } from "./signer.js";

const sealsAtOnce = 8;
/** After this many failures the signer is probably away, and the rest can wait for the next round. */
const maxFailuresPerRound = 32;
const maxCloseTries = 5;

interface ClosePlan {
  writes: Write[];
  /** The journal as it was checked. Absent if it was closed already. */
  open?: JournalRow;
  /** The journal as it will be once the writes are committed. */
  closed: JournalState;
}

/** What lasts from one try at a close to the next. */
interface Closing {
  lineage: string;
  state: JournalState;
  writer: Identity;
  tree: JournalTree;
  nodeWrites: Write[];
}

export interface SealerNeeds extends LearningNeeds {
  signer: Signer;
  engine: AppendEngine;
  heads: Heads;
}

/** Signs journals' heads, and closes journals. It signs only what `SignedHistory` has checked. */
export class Sealer {
  readonly putOff: PutOffSeals = new PutOffSeals();
  readonly #needs: SealerNeeds;

  constructor(needs: SealerNeeds) {
    this.#needs = needs;
  }

  /** A seal on the journal's head, or the one that it has already by the same key and format. Appends go on meanwhile. */
  async seal(state: JournalState): Promise<Seal> {
    const { database, history, signer } = this.#needs;
    const lineage = await history.requireLineage();
    const check = async (): Promise<{ journal: JournalRow; tree: JournalTree }> => {
      const tree = await this.#treeOf(state);
      return { tree, journal: await history.advance(lineage, nameOf(state), tree) };
    };
    const { journal, tree } = await check().catch(async (error) => {
      if (!isRefusalToSign(error)) throw error;
      // Another process may have closed it.
      await learnFromSeals(this.#needs, nameOf(state));
      return check();
    });
    const { journal_key: journalKey, head_seq: seq } = journal;
    const keyId = await signer.currentKeyId();
    const isCurrent = (seal: Seal): boolean => seal.signer_key_id === keyId && seal.format === sealFormat;
    const type = journal.closed_at === null ? "soft" : "hard";
    const seal =
      (await readSealsAt(database, journalKey, seq)).find(isCurrent) ?? (await signer.seal(journal, type, tree.root));
    const lastNodes = await tree.storeMostNodes(database);
    return database.transaction(async (transaction) => {
      const locked = await lockState(transaction, journalKey);
      const earlier = await readSealsAt(transaction, journalKey, seq);
      const same = earlier.find(isCurrent);
      if (!same && earlier.length >= maxSealsPerHead) throw tooLarge(`entry ${seq}`, maxSealsPerHead, "seals");
      await transaction.write([...lastNodes, ...(same ? [] : sealWrites(locked, seal, earlier))]);
      if (same && locked.head_seq === seq) await transaction.run(updateJournal(journalKey, { unsealed_since: null }));
      return same ?? seal;
    });
  }

  /** Seals each journal whose oldest unsealed entry is older than `afterMs`. One that fails does not hold up the rest. */
  async sealDue(afterMs: number, signal?: AbortSignal): Promise<void> {
    const { database } = this.#needs;
    await restartFutureWaits(database, Date.now(), afterMs);
    const untilMs = Date.now() - afterMs - 1;
    const failures: unknown[] = [];
    const refusals: unknown[] = [];
    const sealOrNote = async (state: JournalState): Promise<void> => {
      try {
        await this.seal(state);
      } catch (error) {
        if (!isRefusalToSign(error)) return void failures.push(error);
        this.putOff.note(state);
        // It waits another period, so that any number of such journals cannot keep the others from their seals.
        await database.run(updateJournal(state.journal_key, { unsealed_since: Date.now() }));
        refusals.push(error);
      }
    };
    while (!signal?.aborted && failures.length < maxFailuresPerRound) {
      // The journals that failed are still due, and come first, so they are skipped.
      const due = await readKeysDueForSeal(database, untilMs, failures.length, sealsAtOnce);
      if (due.length === 0) break;
      const states = await findStates(database, due);
      await Promise.all(states.map(sealOrNote));
      await yieldToLoop();
    }
    if (failures.length + refusals.length > 0) throw failures[0] ?? refusals[0];
  }

  /** The close entry, the hard seal on it and the closed mark are one transaction. */
  async close(state: JournalState, writer: Identity): Promise<JournalState> {
    if (state.closed_at !== null) return state;
    const { database, history, signer, engine, heads } = this.#needs;
    const lineage = await history.requireLineage();
    const tree = await this.#treeOf(state);
    // Most of the links are checked here, with no lock and while appends go on.
    await this.#checkUnlessClosed(lineage, nameOf(state), tree);
    const closing = { lineage, state, writer, tree, nodeWrites: await tree.storeMostNodes(database) };
    const { open, closed } = signer.isLocal
      ? await this.#closeUnderLock(closing)
      : await engine.whileAppendsPaused(state.journal_key, () => this.#closeWithoutLock(closing));
    heads.publish(closed);
    if (open) history.rememberClose(lineage, open, closed);
    else await learnFromSeals(this.#needs, nameOf(state));
    return closed;
  }

  #closeUnderLock(closing: Closing): Promise<ClosePlan> {
    const { lineage, state, tree } = closing;
    const { database, history } = this.#needs;
    return database.transaction(async (transaction) => {
      const locked = await lockState(transaction, state.journal_key);
      if (locked.closed_at !== null) return { writes: [], closed: locked };
      const plan = await this.#planClose(await history.advance(lineage, nameOf(state), tree, transaction), closing);
      await transaction.write(plan.writes);
      return plan;
    });
  }

  /** A signer command may be slow, so it runs with no lock on the store. If the head moved meanwhile, it runs again. */
  async #closeWithoutLock(closing: Closing): Promise<ClosePlan> {
    const { lineage, state, tree } = closing;
    const { database } = this.#needs;
    for (let tries = 0; tries < maxCloseTries; tries++) {
      const journal = await this.#checkUnlessClosed(lineage, nameOf(state), tree);
      if (journal.closed_at !== null) return { writes: [], closed: journal };
      const plan = await this.#planClose(journal, closing);
      const isStored = await database.transaction(async (transaction) => {
        const locked = await lockState(transaction, journal.journal_key);
        if (!isDeepStrictEqual({ ...journal, ...locked }, { ...journal })) return false;
        await transaction.write(plan.writes);
        return true;
      });
      if (isStored) return plan;
    }
    throw new JournalError(
      "unavailable",
      "another daemon appends faster than the signer signs: stop the journal's writers, then close it",
    );
  }

  /** A journal that someone else has closed meanwhile needs no signature, and so no check. */
  async #checkUnlessClosed(lineage: string, name: JournalName, tree: JournalTree): Promise<JournalRow> {
    try {
      return await this.#needs.history.advance(lineage, name, tree);
    } catch (error) {
      const journal = await requireJournal(this.#needs.database, name);
      if (journal.closed_at === null) throw error;
      return journal;
    }
  }

  async #planClose(open: JournalRow, { writer, tree, nodeWrites }: Closing): Promise<ClosePlan> {
    const rows = new EntryRows();
    const extension = new ChainExtension(open, rows);
    extension.add([controlDraft(closeType, null)], writer, "server_observed");
    const closed = extension.next;
    closed.closed_at = extension.observedMs;
    closed.sealed_seq = closed.head_seq;
    const closedTree = tree.with({ seq: closed.head_seq, hash: closed.head_hash });
    const seal = await this.#needs.signer.seal(closed, "hard", closedTree.root);
    // A try that fails must leave these for the next.
    nodeWrites.push(...tree.takeWrites());
    const nodes = [...nodeWrites, ...closedTree.takeWrites()];
    return { writes: [extension.headWrite(), ...rows.inserts(), ...nodes, ...sealWrites(closed, seal)], open, closed };
  }

  async #treeOf(state: JournalState): Promise<JournalTree> {
    const { database, trustedKeys } = this.#needs;
    const journal = await requireJournal(database, nameOf(state));
    const keys = journal.sealed_seq === null ? [] : await trustedKeys.forStore();
    return JournalTree.atNewestSeal(database, journal, keys);
  }
}
