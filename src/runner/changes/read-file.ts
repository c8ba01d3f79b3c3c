// The runner reads from outside the sandbox, under names that the command chose. So no read here follows a link.

import { closeSync, constants, fstatSync, lstatSync, openSync, readlinkSync, readSync, type Stats } from "node:fs";
import { realPathOfOpenFile } from "../../store/proc-folder.js";
import { onDisk } from "./byte-paths.js";

const chunkBytes = 256 * 1024;

/** What shows that a file has changed. Its size and mtime can be put back, but not its ctime. */
export type FileStat = Pick<Stats, "mode" | "size" | "ino" | "mtimeMs" | "ctimeMs">;

export function isSameStat(a: FileStat, b: FileStat): boolean {
  return a.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino;
}

export function isLink({ mode }: Pick<FileStat, "mode">): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFLNK;
}

/** A regular file, or a link, whose content is its target. */
export interface OpenFile {
  stat: FileStat;
  /** As many bytes as `stat` says, unless the file has shrunk since. */
  chunks(): Iterable<Buffer>;
  /** Whether nothing has written to it since it was opened. */
  isUnchanged(): boolean;
  close(): void;
}

/** `path` is absolute, and leads through no link. Undefined if it cannot be read, or is something else by now. */
export function openFile(path: string, asLink = false): OpenFile | undefined {
  try {
    return asLink ? openLink(path) : openRegularFile(path);
  } catch {
    return undefined;
  }
}

function openRegularFile(path: string): OpenFile | undefined {
  const fd = openSync(onDisk(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  const stat = fstatSync(fd);
  // A folder on the way may have been swapped for a link since it was listed.
  if (!stat.isFile() || realPathOfOpenFile(fd, onDisk(path))?.toString("latin1") !== path) {
    closeSync(fd);
    return undefined;
  }
  return {
    stat,
    chunks: () => readChunks(fd, 0, stat.size),
    isUnchanged: () => isSameStat(stat, fstatSync(fd)),
    close: () => closeSync(fd),
  };
}

function openLink(path: string): OpenFile {
  const stat = lstatSync(onDisk(path));
  const target = readlinkSync(onDisk(path), "buffer");
  return { stat, chunks: () => [target], isUnchanged: () => true, close: () => {} };
}

export function* readChunks(fd: number, start: number, length: number): Generator<Buffer> {
  for (let done = 0; done < length; ) {
    const chunk = Buffer.allocUnsafe(Math.min(chunkBytes, length - done));
    const count = readSync(fd, chunk, 0, chunk.length, start + done);
    if (count === 0) return;
    done += count;
    yield chunk.subarray(0, count);
  }
}

/** Up to `maxBytes` of a regular file from `start` on, as Latin-1. Empty if there is no such file. */
export function readSmallText(path: string, maxBytes: number, start = 0): string {
  try {
    // Most of these files do not exist, and a look costs less than a failed open.
    if (!lstatSync(onDisk(path), { throwIfNoEntry: false })?.isFile()) return "";
    const fd = openSync(onDisk(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      return Buffer.concat([...readChunks(fd, start, maxBytes)]).toString("latin1");
    } finally {
      closeSync(fd);
    }
  } catch {
    return "";
  }
}
