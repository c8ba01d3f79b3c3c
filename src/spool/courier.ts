import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, type JournalError } from "../core/errors.js";
import { deliverNext } from "./deliver.js";
import { Lease } from "./lease.js";
import type { JournalRow, Queue } from "./queue.js";
import type { ServerLink } from "./server-link.js";

const pauseMs = {
  /** Lets writes gather, so that a near server does not cost the spool a request and two syncs for each. */
  gathering: 20,
  /** Another process may leave writes behind at any time. */
  idle: 1000,
  leaseTaken: 50,
  afterTrouble: 1000,
};
const refreshEveryMs = 10_000;
const limitedRefreshEveryMs = 300_000;
const journalsAtOnce = 8;
/** After this long the lease is given back, so that a `journal spool` command gets its turn. */
const maxStretchMs = 1000;

/** How long `catchUp` waits: for a sign of progress, for one from a server that is away, and in all. */
const patienceMs = { progress: 5000, away: 1000, total: 30_000 };
const catchUpPollMs = 5;

/** A write ends an idle pause, and `catchUp` a busy one too. One that the server has ordered is sat out. */
type PauseKind = "idle" | "busy" | "ordered";

export interface CourierTasks {
  /** Brings what is known of the server up to date. It also shows whether the server is back. */
  refresh(): Promise<void>;
  report(message: string): void;
  onDelivered(journalId: string): void;
}

/** Delivers a route's writes in the background, whichever process wrote them. */
export class Courier {
  readonly #queue: Queue;
  readonly #link: ServerLink;
  readonly #tasks: CourierTasks;
  readonly #lease: Lease;
  readonly #running: Promise<void>;
  #isStopped = false;
  #failures = 0;
  #refreshDueAtMs = 0;
  #pause: { kind: PauseKind; end(): void } | undefined;

  constructor(queue: Queue, link: ServerLink, tasks: CourierTasks) {
    this.#queue = queue;
    this.#link = link;
    this.#tasks = tasks;
    this.#lease = new Lease(queue);
    this.#running = this.#run();
  }

  noteWrite(): void {
    if (this.#pause?.kind === "idle") this.#pause.end();
  }

  /** Waits for the delivery of what is in the spool now, for one journal or all, as long as that is getting anywhere. */
  async catchUp(journalId?: string): Promise<void> {
    const lastId = this.#queue.lastId();
    const failures = this.#failures;
    const startMs = performance.now();
    let progress = { ids: "", atMs: startMs };
    while (this.#failures === failures) {
      const journals = this.#sendable().filter((journal) => (journalId ?? journal.journal_id) === journal.journal_id);
      const nextIds = journals.flatMap((journal) => this.#queue.next(journal, 1)).map(({ id }) => id);
      if (nextIds.every((id) => id > lastId)) return;
      const nowMs = performance.now();
      if (String(nextIds) !== progress.ids) progress = { ids: String(nextIds), atMs: nowMs };
      if (nowMs - progress.atMs > (this.#link.isAway ? patienceMs.away : patienceMs.progress)) return;
      if (nowMs - startMs > patienceMs.total) return;
      if (this.#pause?.kind !== "ordered") this.#pause?.end();
      await sleep(catchUpPollMs);
    }
  }

  /** A request that this cuts off is repeated by whoever delivers next. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#pause?.end();
    this.#link.client.close();
    await this.#running;
    this.#lease.close();
  }

  async #run(): Promise<void> {
    while (!this.#isStopped) {
      try {
        await this.#refreshIfDue();
        await this.#deliverOrWait();
      } catch (error) {
        if (this.#isStopped) return;
        await this.#noteFailure(error as Error);
        const { retryAfterMs } = error as JournalError;
        await (retryAfterMs ? this.#wait(retryAfterMs, "ordered") : this.#wait(pauseMs.afterTrouble));
      }
    }
  }

  async #refreshIfDue(): Promise<void> {
    if (!this.#link.isAway && performance.now() < this.#refreshDueAtMs) return;
    try {
      await this.#tasks.refresh();
      this.#refreshDueAtMs = performance.now() + refreshEveryMs;
    } catch (error) {
      if (!hasCode(error, "rate_limited")) throw error;
      this.#spareRate();
    }
  }

  /** The server is there, and the few requests that it allows this token are better spent on deliveries. */
  #spareRate(): void {
    this.#link.isAway = false;
    this.#refreshDueAtMs = performance.now() + limitedRefreshEveryMs;
  }

  async #deliverOrWait(): Promise<void> {
    if (this.#sendable().length === 0) {
      await this.#noteSuccess();
      this.#queue.file.shrink();
      // A write may have come meanwhile, and found no pause to end.
      if (this.#sendable().length === 0) await this.#wait(pauseMs.idle, "idle");
      return;
    }
    if (!this.#lease.take()) return this.#wait(pauseMs.leaseTaken);
    const startMs = performance.now();
    const isBacklog = await this.#deliverRound().finally(() => this.#lease.giveBack());
    if (!isBacklog) await this.#wait(pauseMs.gathering - (performance.now() - startMs));
  }

  /** Sends at least one request for each journal. It rejects only if none got through, and says whether older writes remain. */
  async #deliverRound(): Promise<boolean> {
    const lastId = this.#queue.lastId();
    const waiting = this.#sendable();
    const unsent = [...waiting];
    const errors: unknown[] = [];
    const endMs = performance.now() + maxStretchMs;
    // A journal that has the server to itself goes on with its backlog. Newer writes are left to gather.
    const mayGoOn = (through: number): boolean =>
      through < lastId && !this.#isStopped && performance.now() < endMs && this.#sendable().length === 1;
    const work = async (): Promise<void> => {
      while (unsent.length > 0 && !this.#isStopped) {
        await this.#deliver(unsent.shift() as JournalRow, mayGoOn).catch((error) => errors.push(error));
      }
    };
    await Promise.all(Array.from({ length: journalsAtOnce }, work));
    if (errors.length > 0 && errors.length === waiting.length) throw errors[0];
    if (errors.length === 0) await this.#noteSuccess();
    return waiting.some((journal) => this.#queue.next(journal, 1).some(({ id }) => id <= lastId));
  }

  async #deliver(journal: JournalRow, mayGoOn: (through: number) => boolean): Promise<void> {
    const { refusal } = await deliverNext(this.#queue, this.#link.client, journal, {
      mayGoOn,
      onDelivered: () => this.#tasks.onDelivered(journal.journal_id),
    });
    if (refusal)
      this.#tasks.report(`the server refused a write to ${journal.journal_id}, which the spool keeps: ${refusal}`);
  }

  #sendable(): JournalRow[] {
    return this.#queue
      .waitingJournals()
      .filter((journal) => !journal.is_held && this.#queue.next(journal, 1).length > 0);
  }

  async #noteFailure(error: Error): Promise<void> {
    const { message } = error;
    this.#link.noteFailure(error);
    if (hasCode(error, "rate_limited")) this.#spareRate();
    // The note fails when the trouble is the spool's own disk.
    const isNews = await this.#link.noteTrouble(message).catch(() => false);
    if (isNews) this.#tasks.report(`delivery has stopped, and writes wait in the spool: ${message}`);
    // A rate only slows delivery down, so `catchUp` goes on waiting.
    if (!hasCode(error, "rate_limited")) this.#failures++;
  }

  async #noteSuccess(): Promise<void> {
    if (await this.#link.noteTrouble(null)) this.#tasks.report("the server answers again");
  }

  #wait(ms: number, kind: PauseKind = "busy"): Promise<void> {
    if (this.#isStopped || ms <= 0) return Promise.resolve();
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        this.#pause = undefined;
        resolve();
      };
      const timer = setTimeout(end, ms);
      this.#pause = { kind, end };
    });
  }
}
