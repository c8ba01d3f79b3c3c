import type { Bridge, Handlers, LockReply } from "./bridge.js";
import { type Lock, type LockRange, LockTable } from "./lock-table.js";
import type { Responder } from "./responder.js";

/** fcntl's F_RDLCK, F_WRLCK and F_UNLCK. */
const lockTypes = { shared: 0, exclusive: 1, none: 2 };
/** flock's LOCK_EX, LOCK_NB and LOCK_UN. */
const flockBits = { exclusive: 2, noWait: 4, unlock: 8 };

export interface FileLocks {
  handlers: Pick<Handlers, "testLock" | "setLock" | "flock">;
  /** A process that closes any descriptor of a file loses its fcntl locks on that file. */
  closed(path: string, handle: number, owner: number): void;
  /** The last descriptor of an open file takes with it the locks that belong to that open file. */
  released(path: string, handle: number): void;
}

/**
 * The kernel would keep locks for each node, and each open of a file has its own. So they are kept here, by path.
 * As on a local disk, the locks of `flock` and of `fcntl` do not see each other.
 */
export function createFileLocks(
  bridge: Bridge,
  responder: Responder,
  pathOf: (node: number) => string,
  whenSettled: (handle: number, action: () => void) => void,
): FileLocks {
  const fcntlLocks = new LockTable();
  const flockLocks = new LockTable();

  function respondWhenTaken(id: number, take: (signal: AbortSignal) => Promise<void>): void {
    const controller = new AbortController();
    const work = (): Promise<number> => take(controller.signal).then(() => 0);
    responder.respond(id, bridge.replyStatus, work, undefined, controller);
  }

  /**
   * A killed writer's locks last until its write has been stored or refused. Meanwhile they need an owner of our own
   * making, since the kernel may give the dead one's number to a new process.
   */
  function end(table: LockTable, path: string, handle: number, isEnded: (lock: Lock) => boolean): void {
    const heir = -handle;
    if (!table.transfer(path, isEnded, heir)) return;
    whenSettled(handle, () => table.free(toRange(path, heir, 0, 0)));
  }

  const handlers: FileLocks["handlers"] = {
    testLock: (id, _uid, node, owner, type, start, length) =>
      responder.respond(id, bridge.replyLock, async () => {
        const range = toRange(pathOf(node), owner, start, length);
        const [obstacle] = fcntlLocks.obstaclesTo({ ...range, isExclusive: type === lockTypes.exclusive });
        return toReply(obstacle);
      }),

    setLock: (id, _uid, node, owner, type, start, length, handle, pid, waits) =>
      respondWhenTaken(id, async (signal) => {
        const range = toRange(pathOf(node), owner, start, length);
        if (type === lockTypes.none) return fcntlLocks.free(range);
        const lock = { ...range, handle, pid, isExclusive: type === lockTypes.exclusive };
        return waits ? fcntlLocks.takeWhenFree(lock, signal) : fcntlLocks.take(lock);
      }),

    flock: (id, _uid, node, handle, operation) =>
      respondWhenTaken(id, async (signal) => {
        const range = toRange(pathOf(node), handle, 0, 0);
        if (operation & flockBits.unlock) return flockLocks.free(range);
        const lock = { ...range, handle, pid: 0, isExclusive: (operation & flockBits.exclusive) !== 0 };
        // A conversion that must wait gives up the old lock first, or two that convert would wait for each other.
        if (flockLocks.obstaclesTo(lock).length > 0) flockLocks.free(range);
        return operation & flockBits.noWait ? flockLocks.take(lock) : flockLocks.takeWhenFree(lock, signal);
      }),
  };

  return {
    handlers,
    closed: (path, handle, owner) => end(fcntlLocks, path, handle, (lock) => lock.owner === owner),
    released(path, handle) {
      for (const table of [fcntlLocks, flockLocks]) end(table, path, handle, (lock) => lock.handle === handle);
    },
  };
}

/** Offsets that a JavaScript number cannot tell apart count as one last byte, so such locks exclude too much, never too little. */
function toRange(path: string, owner: number, start: number, length: number): LockRange {
  const isEndless = length === 0 || !Number.isSafeInteger(start + length);
  const end = isEndless ? Number.POSITIVE_INFINITY : start + length;
  return { path, owner, start: Math.min(start, Number.MAX_SAFE_INTEGER), end };
}

function toReply(lock: Lock | undefined): LockReply {
  if (!lock) return { type: lockTypes.none, start: 0, length: 0, pid: 0 };
  const { start, end, pid, isExclusive } = lock;
  const length = Number.isFinite(end) ? end - start : 0;
  return { type: isExclusive ? lockTypes.exclusive : lockTypes.shared, start, length, pid };
}
