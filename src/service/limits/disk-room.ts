import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Meter } from "../../access/metered.js";
import { JournalError } from "../../core/errors.js";
import type { Database, Space } from "../../store/database.js";
import { spaceAt } from "../../store/sqlite/spare-room.js";

const maxReserveBytes = 256 * 1024 * 1024;
/** A write takes room in the log and then in the file, and its search rows take more. */
const diskBytesPerByte = 3;
const measurementLifeMs = 100;

/** The disks of this machine that the store writes to: that of its file, and those of the folders, each once. */
export function disksOf(database: Database, folders: Record<string, string | undefined>): DiskRoom[] {
  const { file } = database.driver;
  const disks = new Map<number, DiskRoom>();
  if (file) disks.set(statSync(file.path).dev, new DiskRoom("database", () => file.measure()));
  for (const [name, given] of Object.entries(folders)) {
    if (given === undefined) continue;
    let folder = resolve(given);
    while (!existsSync(folder)) folder = dirname(folder);
    const { dev } = statSync(folder);
    if (!disks.has(dev)) disks.set(dev, new DiskRoom(name, () => spaceAt(folder)));
  }
  return [...disks.values()];
}

/**
 * Keeps the end of a disk for those who need it most. The reserve is a quarter of the disk, and at most 256 MiB. A
 * confined writer that floods stops as the reserve begins, and one that has written little goes on into it. The store's
 * owner goes further, and a runner's record of its gaps further still.
 */
export class DiskRoom {
  /** What the store keeps on this disk. */
  readonly name: string;
  readonly measure: () => Space;
  readonly #user: string;
  #space: Space = { freeBytes: 0, diskBytes: 0 };
  #measuredAtMs = Number.NEGATIVE_INFINITY;
  /** What has been admitted and is not on the disk yet. */
  #pendingBytes = 0;
  /** What each confined writer has written since the disk became tight. */
  readonly #writtenWhileTight = new Map<string, number>();

  constructor(name: string, measure: () => Space, user: "store" | "spool" = "store") {
    this.#user = user;
    this.name = name;
    this.measure = measure;
  }

  /** `confinedWriter` names a token, a scoped mount or a run. Without it, the meter is the owner's. */
  meterFor(confinedWriter: string | undefined): Meter {
    return {
      take: (bytes, isLastWords) => this.#take(bytes * diskBytesPerByte, confinedWriter, isLastWords),
      settle: (bytes) => {
        this.#pendingBytes -= bytes * diskBytesPerByte;
      },
    };
  }

  #take(bytes: number, confinedWriter: string | undefined, isLastWords: boolean): void {
    const isStale = performance.now() - this.#measuredAtMs > measurementLifeMs;
    if (isStale || this.#isTightAfter(bytes)) this.#measureAgain();
    if (this.#isTightAfter(bytes)) {
      const writtenBytes =
        confinedWriter === undefined ? undefined : (this.#writtenWhileTight.get(confinedWriter) ?? 0);
      if (this.#space.freeBytes - bytes < this.#floorFor(writtenBytes, isLastWords))
        throw this.#refusalFor(confinedWriter);
      if (confinedWriter !== undefined) this.#writtenWhileTight.set(confinedWriter, (writtenBytes ?? 0) + bytes);
    }
    this.#space.freeBytes -= bytes;
    this.#pendingBytes += bytes;
  }

  #measureAgain(): void {
    const { freeBytes, diskBytes } = this.measure();
    this.#space = { freeBytes: freeBytes - this.#pendingBytes, diskBytes };
    this.#measuredAtMs = performance.now();
    if (freeBytes >= 2 * this.#reserveBytes) this.#writtenWhileTight.clear();
  }

  get #reserveBytes(): number {
    return Math.min(maxReserveBytes, this.#space.diskBytes / 4);
  }

  /** A file system that does not tell its size is never tight. */
  #isTightAfter(bytes: number): boolean {
    return this.#space.diskBytes > 0 && this.#space.freeBytes - bytes < 2 * this.#reserveBytes;
  }

  /** What must stay free after a write. `writtenBytes` is set for a confined writer. */
  #floorFor(writtenBytes: number | undefined, isLastWords: boolean): number {
    const reserve = this.#reserveBytes;
    if (isLastWords) return reserve / 32;
    if (writtenBytes === undefined) return reserve / 16;
    return Math.min(reserve, reserve / 4 + writtenBytes);
  }

  #refusalFor(confinedWriter: string | undefined): JournalError {
    const state = confinedWriter === undefined ? "full" : "nearly full, and the rest is kept for other writers";
    return new JournalError("storage_full", `the ${this.#user}'s disk is ${state}`);
  }
}
