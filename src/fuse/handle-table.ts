/** Open files or directories, under the numbers that the kernel knows them by. */
export class HandleTable<Open extends { release(): void }> {
  readonly #open = new Map<number, Open>();
  #nextHandle = 1;

  add(open: Open): number {
    this.#open.set(this.#nextHandle, open);
    return this.#nextHandle++;
  }

  get(handle: number): Open {
    const open = this.#open.get(handle);
    if (!open) throw new Error(`the kernel used handle ${handle}, which is not open`);
    return open;
  }

  release(handle: number): void {
    const open = this.get(handle);
    this.#open.delete(handle);
    open.release();
  }

  releaseAll(): void {
    for (const handle of this.#open.keys()) this.release(handle);
  }
}
