import { setTimeout as sleep } from "node:timers/promises";
import { vacateFolder } from "../../mount/mount-folder.js";
import { clearStaleMount, isStillRunning, mountOwner } from "../../mount/mount-owner.js";
import {
  defaultMountDir,
  errorCodeOf,
  isClosedFolder,
  mountState,
  requireMountSupport,
  resolveMountDir,
} from "../../mount/mount-point.js";
import { SpoolFile } from "../../spool/spool-file.js";
import { backlogsIn } from "../../spool/spool-report.js";
import { spoolOfMount } from "../mount-spool.js";
import { sayUndelivered } from "../spool-lines.js";

const exitDeadlineMs = 60_000;
const pollIntervalMs = 10;

/** Signals the daemon, because only it can finish pending commits and let go of files that are open. */
export async function run(givenDir: string | undefined): Promise<void> {
  requireMountSupport();
  const dir = resolveMountDir(givenDir ?? (process.env.JOURNAL_MOUNT || defaultMountDir()));
  const owner = mountOwner(dir);
  if (!owner) {
    // A crash and then a restart of the machine leave the folder, which may be immutable.
    if (isClosedFolder(dir)) vacateFolder(dir);
    throw new Error(`no journal is mounted on ${dir}`);
  }

  // It is opened while the daemon has it open, since on a full disk it could not be afterwards.
  const spoolPath = spoolOfMount(dir);
  const spool = spoolPath && new SpoolFile(spoolPath);
  const isRunning = (): boolean => isStillRunning(owner.pid, owner.startTicks);
  if (isRunning() && errorCodeOf(() => process.kill(owner.pid, "SIGTERM")) === "EPERM") {
    throw new Error(`${dir} was mounted by another user: unmount it as that user or as root`);
  }
  const deadline = performance.now() + exitDeadlineMs;
  while (isRunning()) {
    if (performance.now() > deadline) {
      throw new Error(`the daemon (pid ${owner.pid}) is still busy after ${exitDeadlineMs / 1000} s: check its log`);
    }
    await sleep(pollIntervalMs);
  }

  if (spool) {
    sayUndelivered(backlogsIn(spool));
    spool.close();
  }
  if (mountOwner(dir)?.pid !== owner.pid) return;
  if (mountState(dir) === "live")
    throw new Error(`the daemon of ${dir} runs in another container or sandbox: unmount it there`);
  clearStaleMount(dir);
}
