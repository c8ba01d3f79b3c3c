/** Open files or directories, under the numbers that the kernel knows them by. */
export class HandleTable<Open extends { release(): void }> {
  readonly #open = new Map<number, Open>();
  readonly #abandoned = new Map<number, Promise<unknown>>();
  #nextHandle = 1;

  add(open: Open): number {
    this.#open.set(this.#nextHandle, open);
    return this.#nextHandle++;
  }

  /** Waits for what a killed caller left running, as the kernel would have had that caller lived. */
  use<Result>(handle: number, action: (open: Open) => Promise<Result>): Promise<Result> {
    const open = this.get(handle);
    return this.#abandoned.get(handle)?.then(() => action(open)) ?? action(open);
  }

  abandon(handle: number, work: Promise<unknown>): void {
    this.#abandoned.set(handle, Promise.allSettled([this.#abandoned.get(handle), work]));
  }

  get(handle: number): Open {
    const open = this.#open.get(handle);
    if (!open) throw new Error(`the kernel used handle ${handle}, which is not open`);
    return open;
  }

  release(handle: number): void {
    const open = this.get(handle);
    const abandoned = this.#abandoned.get(handle);
    this.#open.delete(handle);
    this.#abandoned.delete(handle);
    if (abandoned) void abandoned.then(() => open.release());
    else open.release();
  }

  releaseAll(): void {
    for (const handle of this.#open.keys()) this.release(handle);
  }
}
