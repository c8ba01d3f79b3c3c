import { constants } from "node:os";
import type { Bridge, Reply, Session } from "./bridge.js";
import { errnoFor } from "./errno.js";

const { EINTR, ENOTCONN } = constants.errno;

/** Sends each request its one reply, and knows which requests are still in flight. */
export class Responder {
  readonly #bridge: Bridge;
  readonly #session: () => Session;
  readonly #interruptible = new Map<number, AbortController>();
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

  /** Signals are ignored: EINTR would tell a writer that nothing happened, when its write may yet commit. */
  async respond<Value>(
    id: number,
    reply: Reply<Value>,
    work: () => Promise<Value>,
    signal?: AbortSignal,
  ): Promise<void> {
    if (this.#stopping) return this.#bridge.replyStatus(this.#session(), id, ENOTCONN);
    this.#inFlight++;
    try {
      reply(this.#session(), id, await work());
    } catch (error) {
      const aborted = this.#stopping ? ENOTCONN : EINTR;
      this.#bridge.replyStatus(this.#session(), id, signal?.aborted ? aborted : errnoFor(error));
    } finally {
      this.#interruptible.delete(id);
      if (--this.#inFlight === 0) this.#onIdle?.();
    }
  }

  /** For work that has no effects and may wait without limit. */
  respondInterruptibly<Value>(id: number, reply: Reply<Value>, work: (signal: AbortSignal) => Promise<Value>): void {
    const controller = new AbortController();
    if (!this.#stopping) this.#interruptible.set(id, controller);
    void this.respond(id, reply, () => work(controller.signal), controller.signal);
  }

  interrupt(id: number): void {
    this.#interruptible.get(id)?.abort();
  }

  /** Refuses new work and ends the waits. Resolves once the rest has had its reply. Call it once. */
  async stop(): Promise<void> {
    this.#stopping = true;
    for (const controller of this.#interruptible.values()) controller.abort();
    if (this.#inFlight === 0) return;
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
    });
  }
}
