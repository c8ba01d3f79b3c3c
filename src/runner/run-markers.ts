import { randomUUID } from "node:crypto";
import {
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { entriesOf } from "../agents/sessions/agent-files.js";
import type { JournalApi } from "../core/api.js";
import { isStillRunning, startTicksOf } from "../mount/mount-owner.js";
import { giveToFolderOwner, makePrivateFolderSync } from "../store/private-files.js";
import { hasProc } from "../store/proc-folder.js";
import { closeInterrupted } from "./recorded-run.js";
import { chooseMountPlace, type MountPlace, makeMountPlace, removeMountPlace } from "./run-folders.js";
import { removeDeadClaims } from "./session-claims.js";

/** A file for each run in progress, by which one that was killed is found later. */
interface Marker {
  journalId: string;
  /** The store or server, and the tenant. */
  place: string;
  /** The folder that the run shared with its agent. */
  scratchDir?: string;
  /** Only if the mount is not beside the marker. */
  mountPlace?: MountPlace | undefined;
  pid: number;
  /** These three come from /proc, and are absent where there is none. */
  startTicks: string | undefined;
  bootId: string | undefined;
  pidNamespace: string | undefined;
}

/** A /proc that shows only processes, as with systemd's ProcSubset, lacks this file too. */
const bootIdPath = "/proc/sys/kernel/random/boot_id";

const here = () => ({
  bootId: existsSync(bootIdPath) ? readFileSync(bootIdPath, "utf8") : undefined,
  pidNamespace: hasProc ? readlinkSync("/proc/self/ns/pid") : undefined,
});

export function markRun(
  folder: string,
  runId: string,
  journalId: string,
  place: string,
): { mountPlace: MountPlace; scratchDir: string; unmark(): void } {
  const path = join(folder, `${runId}.json`);
  // It lies outside the home, which the command cannot reach.
  const scratchDir = join(tmpdir(), `journalfs-${randomUUID()}`);
  const mountPlace = chooseMountPlace(folder, runId);
  const marker: Marker = {
    journalId,
    place,
    scratchDir,
    mountPlace: mountPlace.spareDir ? mountPlace : undefined,
    pid: process.pid,
    startTicks: startTicksOf("self"),
    ...here(),
  };
  makePrivateFolderSync(folder);
  writeFileSync(`${path}.new`, JSON.stringify(marker), { flush: true });
  giveToFolderOwner(`${path}.new`);
  renameSync(`${path}.new`, path);
  makeMountPlace(mountPlace);
  const unmark = (): void => {
    removeMountPlace(mountPlace);
    rmSync(path, { force: true });
  };
  return { mountPlace, scratchDir, unmark };
}

/** Closes the runs on `place` whose runner has died, and gives their journals' ids. */
export async function closeKilledRuns(
  folder: string,
  api: JournalApi,
  place: string,
  dryRun = false,
): Promise<string[]> {
  makePrivateFolderSync(folder);
  const closed: string[] = [];
  for (const name of readdirSync(folder).filter((each) => each.endsWith(".json"))) {
    const path = join(folder, name);
    const marker = readMarker(path);
    if (marker?.place !== place || mayLive(marker)) continue;
    closed.push(marker.journalId);
    if (dryRun) continue;
    await closeInterrupted(api, marker.journalId);
    removeMountPlace(marker.mountPlace ?? { mountDir: path.slice(0, -".json".length) });
    if (marker.scratchDir) rmSync(marker.scratchDir, { recursive: true, force: true });
    rmSync(path, { force: true });
  }
  if (!dryRun) removeDeadClaims(folder);
  return closed;
}

/** The runs that have not ended, and those that were killed and are not closed yet. */
export function markedRuns(folder: string): { journalId: string; startedMs: number; mayLive: boolean }[] {
  return entriesOf(folder).flatMap(({ name }) => {
    const path = join(folder, name);
    const marker = name.endsWith(".json") ? readMarker(path) : undefined;
    if (!marker) return [];
    const startedMs = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return [{ journalId: marker.journalId, startedMs, mayLive: mayLive(marker) }];
  });
}

/** A process in another container cannot be seen from here, so it may be alive. */
function mayLive(marker: Marker): boolean {
  const { bootId, pidNamespace } = here();
  const hasRebooted = bootId !== undefined && marker.bootId !== undefined && marker.bootId !== bootId;
  if (hasRebooted) return false;
  return marker.pidNamespace !== pidNamespace || isStillRunning(marker.pid, marker.startTicks);
}

function readMarker(path: string): Marker | undefined {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    // Its run has just ended.
    return undefined;
  }
}
