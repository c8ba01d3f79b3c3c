import { existsSync, fstatSync, lstatSync, readlinkSync, realpathSync } from "node:fs";

/** Whether Linux's /proc is there. macOS has none, and some sandboxes leave it out. */
export const hasProc: boolean = existsSync("/proc/self/mountinfo");

/** Where the file that was opened as `path` really lies, past all links. Undefined if another has taken its place. */
export function realPathOfOpenFile(fd: number, path: string | Buffer): Buffer | undefined {
  if (hasProc) return readlinkSync(`/proc/self/fd/${fd}`, "buffer");
  try {
    const realPath = realpathSync.native(path, "buffer");
    const opened = fstatSync(fd, { bigint: true });
    const found = lstatSync(realPath, { bigint: true });
    return found.dev === opened.dev && found.ino === opened.ino ? realPath : undefined;
  } catch {
    // It has been removed since.
    return undefined;
  }
}
