import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { type Grant, type MountScope, mountGrant } from "../access/caller.js";
import type { JournalApi } from "../core/api.js";
import { JournalError } from "../core/errors.js";
import type { Redactor } from "../core/secrets/redactor.js";
import { FuseMount } from "../fuse/fuse-mount.js";
import { newEntriesIn, reportingFileChanges } from "../namespace/file-changes.js";
import { Namespace, type NamespaceOptions } from "../namespace/namespace.js";
import { appArmorRefusal, mayMountUnderAppArmor } from "./apparmor.js";
import { ChannelServer, reportingFailedAppends } from "./channel-server.js";
import { claimFolder, vacateFolder } from "./mount-folder.js";
import { logAdapterErrors, logRefusals } from "./mount-log.js";
import { clearStaleMount, formatOwner, startTicksOf } from "./mount-owner.js";
import { fileSystemName, mountSource } from "./mount-point.js";

const maxCachedUids = 256;

export interface MountSettings extends MountScope, Pick<NamespaceOptions, "onFailedWrite" | "mapperOptions"> {
  /** Who gets in, besides the mounting user. */
  allowedUids?: readonly number[] | "all" | undefined;
  /** Takes secrets out of what goes to `err` and the log. */
  redactor: Redactor;
}

export interface MountBackend {
  apiFor(uid: number, grant: Grant): JournalApi;
}

export interface ServedMount {
  /** Resolves if someone else unmounts it. */
  ended: Promise<void>;
  /** Answers the writes in flight, stores what ingest files still hold, and unmounts. */
  stop(): Promise<void>;
  /** Tells watchers of entries that reached a journal only after their write had returned. */
  announceEntries(journalId: string): void;
}

export async function serveMount(
  dir: string,
  backend: MountBackend,
  settings: MountSettings,
  log: Logger,
): Promise<ServedMount> {
  const { allowedUids = [] } = settings;
  const owner = { uid: process.geteuid?.() as number, gid: process.getegid?.() as number };
  const grant = mountGrant(settings);
  const apis = new LRUCache<number, JournalApi>({ max: maxCachedUids });
  let mount: FuseMount;
  const openApi = (uid: number, rights: Grant): JournalApi =>
    reportingFileChanges(backend.apiFor(uid, rights), (change) => mount.announce(change));
  const ownersApi = openApi(owner.uid, grant);
  const apiFor = (uid: number): JournalApi => {
    if (uid === owner.uid) return ownersApi;
    // The kernel can admit only the mounting user or everyone, so a list of uids is enforced here.
    if (allowedUids !== "all" && !allowedUids.includes(uid))
      throw new JournalError("forbidden", `this mount does not admit uid ${uid}`);
    const api = apis.get(uid) ?? openApi(uid, { ...grant, isConfined: true });
    apis.set(uid, api);
    return api;
  };
  const channel = new ChannelServer(log);
  const namespace = new Namespace({
    apiFor,
    grant,
    owner,
    source: settings.source,
    serveHttp: (connection, uid) =>
      channel.serve(connection, { api: reportingFailedAppends(apiFor(uid), settings.onFailedWrite), grant }),
    redactor: settings.redactor,
    onRefusal: logRefusals(log),
    onFailedWrite: settings.onFailedWrite,
    mapperOptions: settings.mapperOptions,
  });

  const folder = claimFolder(dir);
  const madeFolder = folder.isOurs;
  const source = formatOwner({ pid: process.pid, startTicks: startTicksOf("self") as string, madeFolder });
  const isAttached = (): boolean => mountSource(dir) === source;
  const cleanUp = (): void => {
    // A connection that was aborted, as by `umount -f`, leaves its mount behind.
    if (isAttached()) clearStaleMount(dir);
    if (madeFolder) vacateFolder(dir);
  };
  try {
    const allowsOthers = allowedUids === "all" || allowedUids.length > 0;
    mount = folder.cover(
      () =>
        new FuseMount(namespace, {
          dir,
          source,
          subtype: fileSystemName,
          isAttached,
          allowsOthers,
          onAdapterError: logAdapterErrors(log),
        }),
    );
    return {
      ended: mount.ended,
      announceEntries: (journalId) => mount.announce(newEntriesIn(journalId)),
      stop: () =>
        mount
          .unmount()
          .then(() => namespace.settled())
          .finally(cleanUp),
    };
  } catch (error) {
    cleanUp();
    // The mount is tried whatever the profile seems to say, since only the kernel knows what is loaded.
    const couldMountElsewhere = (error as Error).message.startsWith("cannot mount on");
    if (couldMountElsewhere && !mayMountUnderAppArmor(dir)) throw new Error(appArmorRefusal(dir), { cause: error });
    throw error;
  }
}
