import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Logger } from "pino";
import { ordinaryGrant } from "../access/caller.js";
import { FuseMount } from "../fuse/fuse-mount.js";
import type { JournalApi } from "../journal/api.js";
import { Namespace, type NamespaceOptions } from "../namespace/namespace.js";
import type { RefusalListener } from "../namespace/refusal-log.js";
import { loadRedactor } from "../service/load-redactor.js";
import { type BackendOptions, openBeyondMount } from "./backend.js";
import { ChannelServer } from "./channel-server.js";
import { isDetachedChild, reportStart, startDetached } from "./detach.js";
import { createLog } from "./log.js";
import { clearStaleMount, formatOwner, removeMadeFolder, startTicksOf } from "./mount-owner.js";
import { defaultMountDir, fileSystemName, mountSource, mountState, resolveMountDir } from "./mount-point.js";
import { journalHome, serviceSettings } from "./open-service.js";
import { stopSignalled } from "./stop-signals.js";

export async function run(givenDir: string | undefined, options: BackendOptions & { detach?: boolean }): Promise<void> {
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

async function serve(dir: string, options: BackendOptions): Promise<void> {
  const state = mountState(dir);
  if (state === "live") throw new Error(`${dir} is mounted already: use it, or run "journal unmount" on it first`);
  if (state === "stale") clearStaleMount(dir);

  const log = createLog();
  const backend = await openBeyondMount(options, log);
  try {
    await backend.check();
    const grant = ordinaryGrant;
    const apis = new Map<number, JournalApi>();
    const apiFor = (uid: number): JournalApi =>
      apis.get(uid) ?? (apis.set(uid, backend.apiFor(uid, grant)).get(uid) as JournalApi);
    const channel = new ChannelServer(log);
    const settings: NamespaceOptions = {
      apiFor,
      serveHttp: (connection, uid) => channel.serve(connection, { api: apiFor(uid), grant }),
      owner: { uid: process.geteuid?.() as number, gid: process.getegid?.() as number },
      redactor: await loadRedactor(serviceSettings(options)),
      onRefusal: logRefusals(log),
    };
    await serveUntilStopped(dir, new Namespace(settings), () => {
      log.info({ dir, store: backend.description }, "mounted");
      return reportStart();
    });
  } finally {
    await backend.close();
  }
  log.info({ dir }, "unmounted");
}

async function serveUntilStopped(dir: string, namespace: Namespace, onMounted: () => Promise<void>): Promise<void> {
  const signalled = stopSignalled();
  const madeFolder = claimFolder(dir);
  try {
    const source = formatOwner({ pid: process.pid, startTicks: startTicksOf("self") as string, madeFolder });
    const isAttached = (): boolean => mountSource(dir) === source;
    const mount = new FuseMount(namespace, { dir, source, subtype: fileSystemName, isAttached });
    await onMounted();
    await Promise.race([signalled, mount.ended]);
    await mount.unmount();
    // A connection that was aborted, as by `umount -f`, leaves its mount behind.
    if (isAttached()) clearStaleMount(dir);
  } finally {
    if (madeFolder) removeMadeFolder(dir);
  }
}

/**
 * Says whether it had to make the folder. It runs after the store is open, so a store inside the
 * folder, which the daemon could reach only through itself, counts as content.
 */
function claimFolder(dir: string): boolean {
  try {
    if (mkdirSync(dir, { recursive: true }) !== undefined) return true;
    if (readdirSync(dir).length === 0) return false;
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    throw new Error(`cannot use ${dir} as a folder (${code}): name an empty folder that you can write`, { cause });
  }
  throw new Error(`${dir} is not empty, and a mount would hide its files: move them away, or name another folder`);
}

function logRefusals(log: Logger): RefusalListener {
  return ({ path, line, code, message }, uid, error) => {
    const err = code === "internal" ? error : (error as Error).cause;
    log[code === "internal" ? "error" : "warn"]({ uid, path, line, code, err }, message);
  };
}
