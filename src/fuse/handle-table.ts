import type { ErrorListener } from "./responder.js";

/** Open files or directories, under the numbers that the kernel knows them by. */
export class HandleTable<Open extends { release(): void }> {
  readonly #open = new Map<number, Open>();
  /** For each handle, the work that is still running for callers who were killed. */
  readonly #abandoned = new Map<number, Promise<unknown>>();
  readonly #onError: ErrorListener;
  #nextHandle = 1;

  /** `onError` is told when a release fails that had to wait for abandoned work, and so has no request to fail. */
  constructor(onError: ErrorListener) {
    this.#onError = onError;
  }

  add(open: Open): number {
    const handle = this.#nextHandle++;
    this.#open.set(handle, open);
    return handle;
  }

  /**
   * Runs `action` after any abandoned work on the handle. The kernel keeps that order only for callers that are
   * alive.
   */
  use<Result>(handle: number, action: (open: Open) => Promise<Result>): Promise<Result> {
    const open = this.get(handle);
    const abandoned = this.#abandoned.get(handle);
    return abandoned ? abandoned.then(() => action(open)) : action(open);
  }

  /** Notes work that goes on although its caller was killed and has had its reply. */
  abandon(handle: number, work: Promise<unknown>): void {
    this.#abandoned.set(handle, Promise.allSettled([this.#abandoned.get(handle), work]));
  }

  /** Whether a caller on this handle was killed while it waited, or the handle is gone. */
  isAbandoned(handle: number): boolean {
    return this.#abandoned.has(handle) || !this.#open.has(handle);
  }

  get(handle: number): Open {
    const open = this.#open.get(handle);
    if (!open) throw new Error(`the kernel used handle ${handle}, which is not open`);
    return open;
  }

  /** Runs `action` now, or once the handle's abandoned work has ended. */
  whenSettled(handle: number, action: () => void): void {
    const abandoned = this.#abandoned.get(handle);
    if (abandoned) abandoned.then(action).catch(this.#onError);
    else action();
  }

  release(handle: number): void {
    const open = this.get(handle);
    this.#open.delete(handle);
    this.whenSettled(handle, () => open.release());
    this.#abandoned.delete(handle);
  }

  releaseAll(): void {
    for (const handle of this.#open.keys()) this.release(handle);
  }
}
