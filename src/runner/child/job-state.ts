// What job control needs to know of a process. Without /proc it comes from ps, as on macOS.
import { spawnSync } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { errorCodeOf } from "../../mount/mount-point.js";
import { processStatus } from "../../mount/process-status.js";
import { hasProc } from "../../store/proc-folder.js";

/** A letter such as "T" for stopped. Undefined once the process is gone, or if nothing here can tell. */
export function stateOf(pid: number): string | undefined {
  return hasProc ? processStatus(pid)?.state : askPs(pid)?.[0];
}

/** Whether the keyboard's signals go to our process group. If nothing can tell, they do when we have a terminal. */
export function isInForeground(): boolean {
  if (!hasProc) return askPs(process.pid)?.includes("+") ?? hasTerminal();
  const status = processStatus("self");
  return status?.group === status?.foregroundGroup;
}

export function hasTerminal(): boolean {
  return errorCodeOf(() => closeSync(openSync("/dev/tty", "r"))) === undefined;
}

/** The state's letter and then flags, of which "+" marks the foreground. */
function askPs(pid: number): string | undefined {
  const { status, stdout } = spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}
