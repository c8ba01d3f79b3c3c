import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { mayMountUnderAppArmor } from "../mount/apparmor.js";
import { makeClosedFolder, removeFolder } from "../mount/mount-folder.js";
import { clearStaleMount } from "../mount/mount-owner.js";
import { mountSource, mountState, resolveMountDir } from "../mount/mount-point.js";
import { hasProc } from "../store/proc-folder.js";

/** Where a run's mount is. Its path always ends with `runs/RUN_ID`, by which a command knows that it is inside a run. */
export interface MountPlace {
  mountDir: string;
  /** A private folder that was made to hold it, if the home cannot. */
  spareDir?: string | undefined;
}

/**
 * In the home, unless AppArmor allows no mount there, or a socket stands in for the mount. /tmp suits both, as TMPDIR may
 * not: AppArmor allows it, and a socket's path must be short.
 */
export function chooseMountPlace(runsFolder: string, runId: string): MountPlace {
  const inHome = resolveMountDir(join(runsFolder, runId));
  if (hasProc && mayMountUnderAppArmor(inHome)) return { mountDir: inHome };
  const spareDir = resolveMountDir(`/tmp/journalfs-${randomBytes(8).toString("hex")}`);
  return { mountDir: join(spareDir, "runs", runId), spareDir };
}

export function makeMountPlace({ mountDir, spareDir }: MountPlace): void {
  if (spareDir) {
    mkdirSync(spareDir, { mode: 0o700 });
    mkdirSync(dirname(mountDir));
  }
  if (hasProc) makeClosedFolder(mountDir);
  else mkdirSync(mountDir);
}

export function removeMountPlace({ mountDir, spareDir }: MountPlace): void {
  if (hasProc && mountState(mountDir) === "stale") clearStaleMount(mountDir);
  removeFolder(mountDir);
  if (spareDir && mountSource(mountDir) === undefined) rmSync(spareDir, { recursive: true, force: true });
}
