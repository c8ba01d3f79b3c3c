import { LRUCache } from "lru-cache";

export const lockSeconds = 600;
const maxLockedFiles = 256;

/**
 * The time that each locked file had when it was locked, which listings go on showing to the lock's token. A client
 * counts on a lock to keep the file as it is: if davfs2 sees a later time while it delays an upload, it gives that up.
 */
export class LockTimes {
  readonly #byPath = new LRUCache<string, number>({ max: maxLockedFiles, ttl: lockSeconds * 1000 });

  lock(path: string, modifiedMs: number, isRefresh: boolean): void {
    const earlier = isRefresh ? this.#byPath.get(path) : undefined;
    this.#byPath.set(path, earlier ?? modifiedMs);
  }

  unlock(path: string): void {
    this.#byPath.delete(path);
  }

  of(path: string): number | undefined {
    return this.#byPath.get(path);
  }
}
