import { constants } from "node:os";
import type { Bridge, Reply, Session } from "./bridge.js";
import { errnoFor } from "./errno.js";
import { isKilled } from "./killed-thread.js";

const { EINTR, ENOTCONN } = constants.errno;
/** The kernel tells of a request's first signal only, and a fatal one may follow. */
const killCheckMs = 100;

/** Tidies up after work that goes on although its caller is dead, and whose result the kernel will never get. */
export type Abandon<Value> = (work: Promise<Value>) => unknown;

interface Pending {
  controller: AbortController | undefined;
  killCheck: NodeJS.Timeout | undefined;
  abandon(): void;
}

/** Sends each request its one reply, and knows which requests are still in flight. */
export class Responder {
  readonly #bridge: Bridge;
  readonly #session: () => Session;
  readonly #pending = new Map<number, Pending>();
  #inFlight = 0;
  #stopping = false;
  #onIdle: (() => void) | undefined;

  constructor(bridge: Bridge, session: () => Session) {
    this.#bridge = bridge;
    this.#session = session;
  }

  /** For work that needs no waiting, and so goes on while stopping. */
  respondNow(id: number, work: () => void): void {
    let status = 0;
    try {
      work();
    } catch (error) {
      status = errnoFor(error);
    }
    this.#bridge.replyStatus(this.#session(), id, status);
  }

  /**
   * Only a fatal signal ends the wait: EINTR would tell a living writer that nothing happened, when its write may
   * yet commit. With a `controller`, the work has no effects, and any signal aborts it.
   */
  async respond<Value>(
    id: number,
    reply: Reply<Value>,
    work: () => Promise<Value>,
    abandon?: Abandon<Value>,
    controller?: AbortController,
  ): Promise<void> {
    if (this.#stopping) return this.#bridge.replyStatus(this.#session(), id, ENOTCONN);
    let working: Promise<Value>;
    const pending: Pending = {
      controller,
      killCheck: undefined,
      abandon: () => void Promise.resolve(abandon?.(working)).catch(() => {}),
    };
    this.#pending.set(id, pending);
    this.#inFlight++;
    try {
      working = work();
      const value = await working;
      if (this.#take(id, pending)) reply(this.#session(), id, value);
    } catch (error) {
      const aborted = this.#stopping ? ENOTCONN : EINTR;
      const status = controller?.signal.aborted ? aborted : errnoFor(error);
      if (this.#take(id, pending)) this.#bridge.replyStatus(this.#session(), id, status);
    } finally {
      if (--this.#inFlight === 0) this.#onIdle?.();
    }
  }

  /** A killed process cannot exit until it has its reply, so it gets one without waiting for the store. */
  interrupt(id: number, threadId: number): void {
    const pending = this.#pending.get(id);
    if (!pending) return;
    pending.controller?.abort();
    pending.killCheck ??= setInterval(() => {
      if (!isKilled(threadId) || !this.#take(id, pending)) return;
      pending.abandon();
      this.#bridge.replyStatus(this.#session(), id, EINTR);
    }, killCheckMs);
  }

  /** Whether the request still awaits its reply. After the reply, its id may be another's. */
  #take(id: number, pending: Pending): boolean {
    clearInterval(pending.killCheck);
    return this.#pending.get(id) === pending && this.#pending.delete(id);
  }

  /** Refuses new work and ends the waits. Resolves once the rest has had its reply. Call it once. */
  async stop(): Promise<void> {
    this.#stopping = true;
    for (const { controller } of this.#pending.values()) controller?.abort();
    if (this.#inFlight === 0) return;
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
    });
  }
}
