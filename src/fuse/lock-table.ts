import { FileError } from "../namespace/file-error.js";

export const maxLocksPerFile = 2048;

/** The bytes from `start` up to `end`, which is not one of them and may be infinite. */
export interface LockRange {
  path: string;
  owner: number;
  start: number;
  end: number;
}

export interface Lock extends LockRange {
  isExclusive: boolean;
  /** The open file through which it was taken. */
  handle: number;
  pid: number;
}

interface Waiter {
  lock: Lock;
  /** Takes the lock, and ends the wait. */
  proceed(): void;
}

/** Advisory locks on ranges of files, by POSIX's rules: an owner's new lock replaces whatever it held of that range. */
export class LockTable {
  readonly #heldByPath = new Map<string, Lock[]>();
  /** In order of arrival. */
  readonly #waiters = new Set<Waiter>();

  /** The locks of other owners that stand in the way of this one. */
  obstaclesTo(lock: LockRange & Pick<Lock, "isExclusive">): Lock[] {
    const overlapping = this.#heldOn(lock.path).filter((held) => held.start < lock.end && lock.start < held.end);
    return overlapping.filter((held) => held.owner !== lock.owner && (held.isExclusive || lock.isExclusive));
  }

  take(lock: Lock): void {
    if (this.obstaclesTo(lock).length > 0) throw new FileError("locked", "another process holds this lock");
    this.#add(lock);
    // An exclusive lock that became shared lets others in.
    this.#admitWaiters();
  }

  /** Takes the lock as soon as it is free. Rejects when `signal` aborts, and then holds nothing. */
  async takeWhenFree(lock: Lock, signal: AbortSignal): Promise<void> {
    if (this.obstaclesTo(lock).length === 0) return this.take(lock);
    if (this.#wouldDeadlock(lock)) throw new FileError("deadlock", "this lock's holder waits for one of yours");
    return new Promise((resolve, reject) => {
      const waiter: Waiter = {
        lock,
        proceed: () => {
          try {
            resolve(this.#add(lock));
          } catch (error) {
            reject(error);
          }
        },
      };
      this.#waiters.add(waiter);
      signal.addEventListener("abort", () => {
        if (this.#waiters.delete(waiter)) reject(signal.reason);
      });
    });
  }

  free(range: LockRange): void {
    this.#store(range.path, this.#heldOutside(range));
    this.#admitWaiters();
  }

  /** Gives the chosen locks of a file to another owner. False if there were none. */
  transfer(path: string, isChosen: (lock: Lock) => boolean, owner: number): boolean {
    const chosen = this.#heldOn(path).filter(isChosen);
    for (const lock of chosen) lock.owner = owner;
    return chosen.length > 0;
  }

  #heldOn(path: string): Lock[] {
    return this.#heldByPath.get(path) ?? [];
  }

  /** The file's locks, with this range cut out of those of its owner. */
  #heldOutside({ path, owner, start, end }: LockRange): Lock[] {
    return this.#heldOn(path).flatMap((held) => {
      if (held.owner !== owner) return [held];
      const before = { ...held, end: Math.min(held.end, start) };
      const after = { ...held, start: Math.max(held.start, end) };
      return [before, after].filter((piece) => piece.start < piece.end);
    });
  }

  /** Joins the lock with its owner's neighbouring locks of the same kind. */
  #add(lock: Lock): void {
    const joined = { ...lock };
    const others: Lock[] = [];
    for (const held of this.#heldOutside(lock)) {
      const isAlike = held.owner === lock.owner && held.isExclusive === lock.isExclusive;
      if (isAlike && held.end === lock.start) joined.start = held.start;
      else if (isAlike && held.start === lock.end) joined.end = held.end;
      else others.push(held);
    }
    this.#store(lock.path, [...others, joined]);
  }

  #store(path: string, locks: Lock[]): void {
    if (locks.length > maxLocksPerFile) {
      throw new FileError("too_many_locks", `a file can have at most ${maxLocksPerFile} locks`);
    }
    if (locks.length === 0) this.#heldByPath.delete(path);
    else this.#heldByPath.set(path, locks);
  }

  /** Looks again after each admission, since the lock that it took may have replaced a stronger one. */
  #admitWaiters(): void {
    for (;;) {
      const waiter = [...this.#waiters].find(({ lock }) => this.obstaclesTo(lock).length === 0);
      if (!waiter) return;
      this.#waiters.delete(waiter);
      waiter.proceed();
    }
  }

  /** Whether an owner that this lock would wait for already waits, directly or through others, for this lock's. */
  #wouldDeadlock(lock: Lock): boolean {
    // Owners within one process are open files, which another of its threads may yet unlock.
    const othersLocks = this.obstaclesTo(lock).filter(({ pid }) => pid !== lock.pid);
    const awaitedOwners = new Set(othersLocks.map(({ owner }) => owner));
    for (const owner of awaitedOwners) {
      const wanted = [...this.#waiters].filter((waiter) => waiter.lock.owner === owner);
      for (const obstacle of wanted.flatMap((waiter) => this.obstaclesTo(waiter.lock)))
        awaitedOwners.add(obstacle.owner);
    }
    return awaitedOwners.has(lock.owner);
  }
}
