import { constants } from "node:os";
import type { Bridge, FuseSession, Reply } from "./bridge.js";
import { errnoFor } from "./errno.js";
import { isKilled } from "./killed-thread.js";

const { EINTR, ENOTCONN } = constants.errno;
/**
 * The kernel reports only a request's first signal. A fatal one may follow, so the caller is then polled this often.
 */
const killCheckMs = 100;

/** Tidies up after work that goes on although its caller is dead, and whose result the kernel will never get. */
export type CleanUp<Value> = (work: Promise<Value>) => unknown;

export type ErrorListener = (error: unknown) => void;

interface PendingRequest {
  controller: AbortController | undefined;
  killCheck: NodeJS.Timeout | undefined;
  abandon(): Promise<unknown>;
}

/** Sends each request its one reply, and knows which requests are still in flight. */
export class Responder {
  readonly #bridge: Bridge;
  readonly #session: () => FuseSession;
  readonly #onError: ErrorListener;
  readonly #pending = new Map<number, PendingRequest>();
  #inFlight = 0;
  #stopping = false;
  #onIdle: (() => void) | undefined;

  /** `onError` is told of all that is thrown by a request's work, its reply or its clean-up, unless it was aborted. */
  constructor(bridge: Bridge, session: () => FuseSession, onError: ErrorListener) {
    this.#bridge = bridge;
    this.#session = session;
    this.#onError = onError;
  }

  /** Replies with the status of synchronous work. That cannot delay an unmount, so it is done even while stopping. */
  respondNow(id: number, work: () => void): void {
    let status = 0;
    try {
      work();
    } catch (error) {
      this.#onError(error);
      status = errnoFor(error);
    }
    this.#replyStatus(id, status);
  }

  /**
   * Only a fatal signal ends the wait: EINTR would tell a living writer that nothing happened, when its write may
   * yet commit. With a `controller`, the work has no effects, and any signal aborts it.
   */
  async respond<Value>(
    id: number,
    reply: Reply<Value>,
    work: () => Promise<Value>,
    cleanUp?: CleanUp<Value>,
    controller?: AbortController,
  ): Promise<void> {
    if (this.#stopping) return this.#replyStatus(id, ENOTCONN);
    let working: Promise<Value>;
    const pending: PendingRequest = {
      controller,
      killCheck: undefined,
      abandon: async () => cleanUp?.(working),
    };
    this.#pending.set(id, pending);
    this.#inFlight++;
    try {
      working = work();
      const value = await working;
      if (this.#claim(id, pending)) reply(this.#session(), id, value);
    } catch (error) {
      const isAborted = controller?.signal.aborted;
      if (!isAborted) this.#onError(error);
      const abortStatus = this.#stopping ? ENOTCONN : EINTR;
      const status = isAborted ? abortStatus : errnoFor(error);
      if (this.#claim(id, pending)) this.#replyStatus(id, status);
    } finally {
      this.#inFlight--;
      if (this.#inFlight === 0) this.#onIdle?.();
    }
  }

  /** A killed process cannot exit until it has its reply, so it gets one without waiting for the store. */
  interrupt(id: number, threadId: number): void {
    const pending = this.#pending.get(id);
    if (!pending) return;
    pending.controller?.abort();
    pending.killCheck ??= setInterval(() => {
      if (!isKilled(threadId) || !this.#claim(id, pending)) return;
      pending.abandon().catch(this.#onError);
      this.#replyStatus(id, EINTR);
    }, killCheckMs);
  }

  /** A lookup may leave out the size of a file of lines, and storing its last newline is the one way to tell it later. */
  tellSize(node: number, size: number): void {
    if (size > 0) this.#bridge.storeBytes(this.#session(), node, size - 1, Buffer.from("\n"));
  }

  #replyStatus(id: number, status: number): void {
    try {
      this.#bridge.replyStatus(this.#session(), id, status);
    } catch (error) {
      this.#onError(error);
    }
  }

  /**
   * Claims the right to reply to a request. False if it has had its reply, after which its id may be another
   * request's.
   */
  #claim(id: number, pending: PendingRequest): boolean {
    clearInterval(pending.killCheck);
    if (this.#pending.get(id) !== pending) return false;
    this.#pending.delete(id);
    return true;
  }

  /** Refuses new requests and aborts waiting reads. Resolves when all other work in flight has ended. Call it once. */
  async stop(): Promise<void> {
    this.#stopping = true;
    for (const { controller } of this.#pending.values()) controller?.abort();
    if (this.#inFlight === 0) return;
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
    });
  }
}
