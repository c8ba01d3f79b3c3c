import { join } from "node:path";
import type { MountScope } from "../../access/caller.js";
import { withQuota } from "../../config/backend.js";
import { createLog } from "../../config/log.js";
import { journalHome, serviceSettings } from "../../config/settings.js";
import { openForWriting, type SpoolOptions } from "../../config/spooled-backend.js";
import { quote } from "../../core/errors.js";
import { isJournalId } from "../../core/ids.js";
import { isDetachedChild, reportStart, startDetached } from "../../mount/detach.js";
import { clearStaleMount } from "../../mount/mount-owner.js";
import { defaultMountDir, mountState, requireMountSupport, resolveMountDir } from "../../mount/mount-point.js";
import { serveMount } from "../../mount/serve-mount.js";
import { loadRedactor } from "../../service/load-redactor.js";
import { keepHeapSmall } from "../daemon-heap.js";
import { checkSpoolOptions, describeBacklog } from "../spool-lines.js";
import { stopSignalled } from "../stop-signals.js";
import { UsageError } from "../usage-error.js";

interface MountOptions extends SpoolOptions, Omit<MountScope, "journalIds"> {
  detach?: boolean;
  quota?: number;
  journal?: string[];
  allowUid?: number[];
  allowOther?: boolean;
}

export async function run(givenDir: string | undefined, options: MountOptions): Promise<void> {
  const badId = options.journal?.find((id) => !isJournalId(id));
  if (badId !== undefined) throw new UsageError(`--journal ${quote(badId)} is not a journal id`);
  checkSpoolOptions(options);
  requireMountSupport();
  const dir = resolveMountDir(givenDir ?? (process.env.JOURNAL_MOUNT || defaultMountDir()));
  if (options.detach && !isDetachedChild()) {
    const logPath = join(journalHome(), "mount.log");
    await startDetached(logPath);
    if (mountState(dir) !== "live") throw new Error(`the mount on ${dir} does not answer: see ${logPath}`);
    process.stderr.write(`mounted on ${dir}\n`);
    return;
  }
  try {
    await serve(dir, options);
  } catch (error) {
    await reportStart(error as Error);
    throw error;
  }
}

async function serve(dir: string, options: MountOptions): Promise<void> {
  const state = mountState(dir);
  if (state === "live") throw new Error(`${dir} is mounted already: use it, or run "journal unmount" on it first`);
  if (state === "stale") clearStaleMount(dir);

  keepHeapSmall();
  const log = createLog();
  // Now, since a daemon may outlast its files, or have no descriptor to spare when the first command comes.
  await import("../../http/http-server.js");
  const { spool, ...unlimited } = await openForWriting(options, "mount", log);
  const backend = await withQuota(unlimited, options.quota, "mount");
  try {
    await backend.check();
    const signalled = stopSignalled();
    const allowedUids = options.allowOther ? "all" : options.allowUid;
    const mount = await serveMount(
      dir,
      backend,
      { ...options, journalIds: options.journal, allowedUids, redactor: await loadRedactor(serviceSettings(options)) },
      log,
    );
    if (spool) spool.onDelivered = mount.announceEntries;
    log.info({ dir, store: backend.description }, "mounted");
    await reportStart();
    await Promise.race([signalled, mount.ended]);
    await mount.stop();
    await spool?.catchUp();
    for (const backlog of spool?.backlogs() ?? []) log.warn(describeBacklog(backlog));
  } finally {
    await backend.close();
  }
  log.info({ dir }, "unmounted");
}
