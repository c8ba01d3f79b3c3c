import { readFileSync } from "node:fs";
import { constants } from "node:os";

const killBit = 1 << (constants.signals.SIGKILL - 1);

/** Any fatal signal shows as a pending SIGKILL. A thread that this process cannot see counts as alive. */
export function isKilled(threadId: number): boolean {
  try {
    const [, pending = "0"] = /^SigPnd:.*(\w{4})$/m.exec(readFileSync(`/proc/${threadId}/status`, "utf8")) ?? [];
    return (Number.parseInt(pending, 16) & killBit) !== 0;
  } catch {
    return false;
  }
}
