import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statfsSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { hasProc } from "../store/proc-folder.js";
import { mayMountUnderAppArmor } from "./apparmor.js";

export const fileSystemName = "journalfs";
const systemMountDir = "/.journal";
/** The file system type that statfs reports for any FUSE mount. */
const fuseMagic = 0x65735546;
const mountPointField = 4;

/** Nobody may write, and the sticky bit marks the folder as one of ours. scripts/setup.sh uses the same mode. */
export const closedMode = 0o1555;
/** Nothing can be made below /dev/null, by anyone. */
export const placeholderTarget = "/dev/null/journalfs-is-not-mounted";

/** Whether `dir` is a folder that journalfs made to mount on. A daemon that died while mounting left it writable. */
export function isClosedFolder(dir: string): boolean {
  try {
    const folder = lstatSync(dir);
    return folder.isDirectory() && (folder.mode & 0o7777 & ~constants.S_IWUSR) === closedMode;
  } catch {
    return false;
  }
}

/** Whether `dir` is the link that an unmount leaves in place of such a folder. */
export function isPlaceholder(dir: string): boolean {
  try {
    return readlinkSync(dir) === placeholderTarget;
  } catch {
    return false;
  }
}

/** Throws, with the cause, on a machine where nothing can be mounted. */
export function requireMountSupport(): void {
  if (hasProc) return;
  throw new Error(
    "mounting needs Linux with FUSE and /proc, and this machine has no /proc: " +
      'the other verbs, such as "journal append" and "journal run", work without a mount',
  );
}

/** `/.journal`, or `~/.journal` for a user who cannot mount there, or the user's runtime folder if AppArmor forbids both. */
export function defaultMountDir(): string {
  if (canWriteSystemDir() && isUsable(systemMountDir)) return systemMountDir;
  const inHome = join(homedir(), ".journal");
  const runtimeFolder = `/run/user/${process.geteuid?.()}`;
  return isUsable(inHome) || !existsSync(runtimeFolder) ? inHome : join(runtimeFolder, "journal");
}

/** Root may have mounted where this user could not. */
function isUsable(dir: string): boolean {
  // The folder itself is not looked at, since its daemon may be stopped.
  const path = join(resolveMountDir(dirname(dir)), basename(dir));
  return mayMountUnderAppArmor(path) || journalMounts().includes(path);
}

function canWriteSystemDir(): boolean {
  const refusal = errorCodeOf(() => accessSync(systemMountDir, constants.W_OK));
  if (refusal === "ENOENT" || isPlaceholder(systemMountDir))
    return errorCodeOf(() => accessSync("/", constants.W_OK)) === undefined;
  if (refusal !== undefined && isClosedFolder(systemMountDir))
    return lstatSync(systemMountDir).uid === process.geteuid?.();
  // ENOTCONN comes from a stale mount, which mounting clears.
  return refusal === undefined || refusal === "ENOTCONN";
}

/** A stale mount is one whose daemon has died. */
export function mountState(dir: string): "live" | "stale" | "absent" {
  if (!hasProc) return stateByHelpFile(dir);
  if (mountSource(dir) === undefined) return "absent";
  try {
    // Unlike stat, statfs is never answered from the kernel's cache. The mount may have gone since the table was read.
    return statfsSync(dir).type === fuseMagic ? "live" : "absent";
  } catch {
    return "stale";
  }
}

/** A sandbox without /proc may still have been given a mount. Every mount has the file `help`. */
function stateByHelpFile(dir: string): "live" | "stale" | "absent" {
  const failure = errorCodeOf(() => accessSync(join(dir, "help")));
  if (failure === undefined) return "live";
  return failure === "ENOTCONN" ? "stale" : "absent";
}

/** What the kernel's table lists as the source of the topmost mount on `dir`, if that mount is a journalfs. */
export function mountSource(dir: string): string | undefined {
  const path = resolveMountDir(dir);
  const topmost = readMountTable().findLast((mount) => mount.dir === path);
  return topmost?.isJournal ? topmost.source : undefined;
}

export function journalMounts(): string[] {
  return readMountTable()
    .filter((mount) => mount.isJournal)
    .map((mount) => mount.dir);
}

interface MountTableEntry {
  dir: string;
  isJournal: boolean;
  source: string | undefined;
}

function readMountTable(): MountTableEntry[] {
  if (!hasProc) return [];
  return readFileSync("/proc/self/mountinfo", "utf8").split("\n").map(parseMountInfo);
}

/** A line of mountinfo, as proc(5) describes it. A "-" ends its optional fields, whose number varies. */
function parseMountInfo(line: string): MountTableEntry {
  const fields = line.split(" ");
  const [type, source] = fields.slice(fields.indexOf("-") + 1);
  const dir = decodeOctalEscapes(fields[mountPointField] ?? "");
  return { dir, isJournal: type === `fuse.${fileSystemName}`, source };
}

/** The kernel writes a space in a path as `\040`, and likewise a tab, a newline and a backslash. */
function decodeOctalEscapes(text: string): string {
  return text.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
}

/** The path without links, also when its end is missing or is a stale mount. */
export function resolveMountDir(dir: string): string {
  const path = resolve(dir);
  try {
    return realpathSync.native(path);
  } catch {
    return join(resolveMountDir(dirname(path)), basename(path));
  }
}

/** Runs `action`, and gives the code that it failed with, such as "ENOENT", or undefined if it succeeded. */
export function errorCodeOf(action: () => unknown): string | undefined {
  try {
    action();
    return undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code;
  }
}
