import { spawnSync } from "node:child_process";
import { hasProc } from "../store/proc-folder.js";
import { mayFusermountUse } from "./apparmor.js";
import { vacateFolder } from "./mount-folder.js";
import { errorCodeOf, fileSystemName, mountSource } from "./mount-point.js";
import { processStatus } from "./process-status.js";

/** A mount's daemon. It is kept as the source in the kernel's mount table, which lasts exactly as long as the mount. */
export interface MountOwner {
  pid: number;
  /** When the daemon started, which tells it from a later process that was given the same pid. */
  startTicks: string;
  madeFolder: boolean;
}

export function formatOwner(owner: MountOwner): string {
  return [fileSystemName, owner.pid, owner.startTicks, owner.madeFolder ? "made" : "found"].join(":");
}

export function mountOwner(dir: string): MountOwner | undefined {
  const [, pid, startTicks, folder] = mountSource(dir)?.split(":") ?? [];
  return startTicks === undefined ? undefined : { pid: Number(pid), startTicks, madeFolder: folder === "made" };
}

/** When a process started, or undefined once it has exited. */
export function startTicksOf(pid: number | "self"): string | undefined {
  const status = processStatus(pid);
  return status?.state === "Z" ? undefined : status?.startTicks;
}

/** Whether the process that had this id and start is still there. Without /proc, a later one with its id passes for it. */
export function isStillRunning(pid: number, startTicks: string | undefined): boolean {
  if (hasProc && startTicks !== undefined) return startTicksOf(pid) === startTicks;
  return errorCodeOf(() => process.kill(pid, 0)) !== "ESRCH";
}

/** Takes away a mount whose daemon has died, even if its files are open, and the folder if that daemon made it. */
export function clearStaleMount(dir: string): void {
  const owner = mountOwner(dir);
  // AppArmor limits fusermount3 whoever runs it, and root has no need of it.
  const usesUmount = process.geteuid?.() === 0 && !mayFusermountUse(dir);
  const [program, flags] = usesUmount ? ["umount", "-cl"] : ["fusermount3", "-uz"];
  const { error, status, stderr } = spawnSync(program, [flags, "--", dir], { encoding: "utf8" });
  if (error)
    throw new Error(
      `cannot clear the stale mount on ${dir} without ${program}: install ${usesUmount ? "mount" : "fuse3"}`,
      { cause: error },
    );
  if (status !== 0)
    throw new Error(`cannot clear the stale mount on ${dir} (${stderr.trim()}): unmount it as its owner`);
  if (owner?.madeFolder) vacateFolder(dir);
}
