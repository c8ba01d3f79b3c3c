import { LRUCache } from "lru-cache";
import { type Grant, ordinaryGrant } from "../access/caller.js";
import type { MapperOptions } from "../agents/event-mapper.js";
import type { Format } from "../agents/formats.js";
import type { HeadOptions, JournalApi } from "../core/api.js";
import { Budget } from "../core/budget.js";
import type { Source } from "../core/entry/source.js";
import { hasCode, JournalError, leavesOutcomeUnknown, quote } from "../core/errors.js";
import { maxEntryBytes, tooLarge } from "../core/limits.js";
import { Redactor } from "../core/secrets/redactor.js";
import { describeFailure, FileError } from "./file-error.js";
import { RootDirectory } from "./files/root-directory.js";
import { Listing } from "./handles/listing.js";
import { mountMappers } from "./mount-mappers.js";
import {
  childPath,
  type DirectoryEntry,
  type Handle,
  type MountContext,
  type Node,
  type NodeStat,
  type OpenMode,
} from "./node.js";
import { type FailedWrite, type RefusalListener, RefusalLog } from "./refusal-log.js";

export interface NamespaceOptions {
  apiFor: (uid: number) => JournalApi;
  /** Who appears to own every file. */
  owner: Owner;
  serveHttp: MountContext["serveHttp"];
  grant?: Grant;
  source?: Source | undefined;
  /** Takes secrets out of the paths and messages that go to `err` and the log. */
  redactor?: Redactor;
  onRefusal?: RefusalListener;
  onFailedWrite?: ((write: FailedWrite) => void) | undefined;
  /** How the events that are written to `ingest/` are to be mapped. */
  mapperOptions?: ((format: Format) => MapperOptions) | undefined;
  maxBufferedBytes?: number;
  maxOpenHandles?: number;
}

export interface Owner {
  uid: number;
  gid: number;
}

export interface Stat extends NodeStat, Owner {
  kind: Node["kind"];
  permissions: number;
}

/**
 * The attributes that a caller asks to change. Times are left out: setting them succeeds and has no effect, so that
 * `touch` works.
 */
export interface AttributeChange {
  permissions?: number | undefined;
  uid?: number | undefined;
  gid?: number | undefined;
  size?: number | undefined;
}

export type OpenFile = Required<Handle>;

export interface OpenDirectory {
  read(position: number, maxEntries: number): Promise<DirectoryEntry[]>;
  release(): void;
}

/** `total` bounds the whole mount, and `share` each journal, so that a flood on one leaves room for the others. */
const bufferedBytes = { total: 3 * maxEntryBytes, share: 1.5 * maxEntryBytes };
const openHandles = { total: 8192, share: 2048 };

const ownerPermissionsShift = 6;

export type ForbiddenChange = "create" | "remove" | "rename" | "writeMapped";

const forbiddenChanges: Record<ForbiddenChange, string> = {
  create: "no file can be created here; make a journal with mkdir or clone, and append to its entries",
  remove: "nothing here can be removed",
  rename: "nothing here can be renamed",
  writeMapped: "nothing here can be changed through a memory mapping; append with write()",
};

/**
 * The file tree, addressed by paths from its root `/`. It applies the rules that hold for every
 * file, and explains each refusal in the caller's `err`.
 */
export class Namespace {
  readonly #options: NamespaceOptions;
  readonly #mount: MountContext;
  readonly #handles: Budget;
  /** Files that a logger has just renamed. They seem gone until it creates them again, since some loggers check. */
  readonly #rotatedAway = new LRUCache<string, true>({ max: 1000, ttl: 1000 });

  constructor(options: NamespaceOptions) {
    this.#options = options;
    this.#mount = {
      source: options.source ?? "self_reported",
      startedAtMs: Date.now(),
      channels: new Set(),
      serveHttp: options.serveHttp,
      refusals: new RefusalLog(options.redactor ?? new Redactor(), options.onRefusal),
      grant: options.grant ?? ordinaryGrant,
      lateAppends: new Set(),
      newMapper: mountMappers(options.mapperOptions),
      reportFailedWrite: (path, error, bytes) =>
        options.onFailedWrite?.({ path, message: describeFailure(error).message, bytes }),
      buffers: new Budget({
        total: options.maxBufferedBytes ?? bufferedBytes.total,
        share: bufferedBytes.share,
        partyOf: topLevelPath,
        refuse: (limit, whose = "the mount") =>
          tooLarge(`the data buffered for the open files of ${whose}`, limit, "bytes"),
      }),
    };
    this.#handles = new Budget({
      total: options.maxOpenHandles ?? openHandles.total,
      share: openHandles.share,
      partyOf: topLevelPath,
      refuse: (limit, whose = "the mount") =>
        new FileError("too_many_open_files", `${whose} has reached its limit of ${limit} open files`),
    });
  }

  /** Resolves once the records that handles still held at their release have been stored or refused. */
  async settled(): Promise<void> {
    await Promise.all(this.#mount.lateAppends);
  }

  /**
   * Like `stat`, but for a file that takes writes it leaves out the size and the time, which saves each `echo` a trip
   * to the store. Such a file exists as long as its folder does, and the kernel asks again before it reports either.
   */
  lookUp(uid: number, path: string): Promise<Stat> {
    return this.#describe(uid, path, (node) => {
      if (this.#rotatedAway.has(path)) throw new JournalError("not_found", `${quote(path)} has just been rotated`);
      const takesWrites = node.kind === "file" && node.writes !== "none";
      return takesWrites ? { size: 0, modifiedMs: this.#mount.startedAtMs } : node.stat();
    });
  }

  stat(uid: number, path: string, options?: HeadOptions): Promise<Stat> {
    return this.#describe(uid, path, (node) => node.stat(options));
  }

  /** Whether the file holds lines and only grows. */
  isLog(uid: number, path: string): boolean {
    const node = this.#resolve(uid, path);
    return node.kind === "file" && node.writes === "log";
  }

  async #describe(uid: number, path: string, measure: (node: Node) => NodeStat | Promise<NodeStat>): Promise<Stat> {
    try {
      const node = this.#resolve(uid, path);
      const { size, modifiedMs } = await measure(node);
      const { owner } = this.#options;
      return { kind: node.kind, permissions: permissionsOf(node), size, modifiedMs, uid: owner.uid, gid: owner.gid };
    } catch (error) {
      // Programs probe for missing files all the time, and recording that would crowd real refusals out of `err`.
      if (!hasCode(error, "not_found")) this.#mount.refusals.record({ uid, path }, error);
      // When the store fails a lookup, the write that it was for never comes.
      if (leavesOutcomeUnknown(error)) this.#mount.reportFailedWrite(path, error);
      throw error;
    }
  }

  /** Answers access(2): `wanted` is a sum of R_OK, W_OK and X_OK. Every admitted caller has the owner's permissions. */
  permits(uid: number, path: string, wanted: number): boolean {
    const ownerPermissions = permissionsOf(this.#resolve(uid, path)) >> ownerPermissionsShift;
    return (ownerPermissions & wanted) === wanted;
  }

  /** Does not ask the store whether the file exists: the kernel calls `lookUp` before every open. */
  open(uid: number, path: string, mode: OpenMode): Promise<OpenFile> {
    const opening = this.#recordingRefusal(uid, path, async (): Promise<OpenFile> => {
      const node = this.#resolve(uid, path);
      if (node.kind !== "file") throw new JournalError("bad_request", "this is a directory");
      if (mode.write && node.writes === "none") throw readOnly();
      if (mode.truncate) checkTruncation(node);
      const uncount = this.#countHandle(path);
      const handle = await node.open(mode).catch((error) => {
        uncount();
        throw error;
      });
      return {
        read: (offset, length, signal) =>
          this.#recordingRefusal(uid, path, () => handle.read(offset, length, signal), signal),
        write: (write) => {
          const writing = this.#recordingRefusal(uid, path, () => handle.write?.(write) ?? Promise.reject(readOnly()));
          return this.#reportingFailure(path, writing, write.data.length);
        },
        flush: (owner) => handle.flush?.(owner),
        release: () => {
          uncount();
          handle.release?.();
        },
      };
    });
    return mode.write ? this.#reportingFailure(path, opening) : opening;
  }

  openDirectory(uid: number, path: string): Promise<OpenDirectory> {
    return this.#recordingRefusal(uid, path, async () => {
      const node = this.#resolve(uid, path);
      if (node.kind !== "directory") throw new JournalError("bad_request", "this is not a directory");
      const listing = new Listing(async function* () {
        yield [".", ".."].map((name): DirectoryEntry => ({ name, kind: "directory" }));
        yield* node.list();
      });
      return {
        read: (position, maxEntries) => this.#recordingRefusal(uid, path, () => listing.read(position, maxEntries)),
        release: this.#countHandle(path),
      };
    });
  }

  makeDirectory(uid: number, parentPath: string, name: string): Promise<void> {
    return this.#recordingRefusal(uid, childPath(parentPath, name), async () => {
      const parent = this.#resolve(uid, parentPath);
      if (parent.kind === "directory" && parent.makeDirectory) return parent.makeDirectory(name);
      throw new FileError("not_permitted", "a journal can be made only at the top of the mount");
    });
  }

  changeAttributes(uid: number, path: string, change: AttributeChange): Promise<Stat> {
    return this.#recordingRefusal(uid, path, async () => {
      const { owner } = this.#options;
      if (change.size !== undefined) checkTruncation(this.#resolve(uid, path));
      if (change.permissions !== undefined) throw new FileError("not_permitted", "permissions here cannot be changed");
      if ((change.uid ?? owner.uid) !== owner.uid || (change.gid ?? owner.gid) !== owner.gid) {
        throw new FileError("not_permitted", "owners here cannot be changed");
      }
      return this.stat(uid, path);
    });
  }

  /** Only a rotating logger may create a file, and it gets its old one again. Resolves to that file's name. */
  async create(uid: number, parentPath: string, name: string): Promise<string> {
    const original = this.#rotatedFrom(uid, parentPath, name);
    if (original === undefined) return this.refuse(uid, childPath(parentPath, name), "create");
    this.#rotatedAway.delete(childPath(parentPath, original));
    return original;
  }

  /** Only a rotating logger may rename its file, to no lasting effect. Refused, it would drop records. */
  async rename(uid: number, path: string, newParentPath: string, newName: string): Promise<void> {
    const original = this.#rotatedFrom(uid, newParentPath, newName);
    const isRotation = original !== undefined && path === childPath(newParentPath, original);
    if (!isRotation) return this.refuse(uid, path, "rename");
    this.#rotatedAway.set(path, true);
  }

  #rotatedFrom(uid: number, parentPath: string, name: string): string | undefined {
    const parent = this.#resolve(uid, parentPath);
    return parent.kind === "directory" ? parent.rotatedFrom?.(name) : undefined;
  }

  refuse(uid: number, path: string, change: ForbiddenChange): Promise<never> {
    const refusing = this.#recordingRefusal(uid, path, () =>
      Promise.reject(new FileError("not_permitted", forbiddenChanges[change])),
    );
    // A write to a misspelt name shows as an attempt to create it.
    return change === "create" ? this.#reportingFailure(path, refusing) : refusing;
  }

  /** Explains in the caller's `err` a refusal that a front end has made itself. */
  recordRefusal(uid: number, path: string, error: unknown, line: number | null = null): void {
    this.#mount.refusals.record({ uid, path }, error, line);
  }

  /** Whether `error` needs no further report: it is a deliberate refusal, or it has been recorded as one. */
  isRefusal(error: unknown): boolean {
    return error instanceof JournalError || error instanceof FileError || this.#mount.refusals.hasRecorded(error);
  }

  #reportingFailure<Result>(path: string, writing: Promise<Result>, bytes?: number): Promise<Result> {
    if (this.#options.onFailedWrite) writing.catch((error) => this.#mount.reportFailedWrite(path, error, bytes));
    return writing;
  }

  #resolve(uid: number, path: string): Node {
    let node: Node = new RootDirectory({ path: "/", uid, api: this.#options.apiFor(uid), mount: this.#mount });
    const names = path === "/" ? [] : path.slice(1).split("/");
    for (const name of names) {
      const child: Node | undefined = node.kind === "directory" ? node.child(name) : undefined;
      if (!child) throw new JournalError("not_found", `there is no ${quote(path)}`);
      node = child;
    }
    return node;
  }

  /** Counts one more open handle, or throws at the limit. Gives the function to call when that handle is released. */
  #countHandle(path: string): () => void {
    const handle = {};
    this.#handles.hold(handle, path, 1);
    return () => this.#handles.hold(handle, path, 0);
  }

  /**
   * Runs `action`, and records its failure in the caller's `err`, unless the caller itself gave up through `signal`.
   */
  async #recordingRefusal<Result>(
    uid: number,
    path: string,
    action: () => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    try {
      return await action();
    } catch (error) {
      if (!signal?.aborted) this.#mount.refusals.record({ uid, path }, error);
      throw error;
    }
  }
}

/** The first step of a path: a journal's folder, or a file of the root. Each has its own share of a budget. */
function topLevelPath(path: string): string {
  return `/${path.split("/", 2)[1]}`;
}

function permissionsOf(node: Node): number {
  if (node.kind === "directory") return 0o755;
  return node.writes === "none" ? 0o444 : 0o644;
}

function checkTruncation(node: Node): void {
  if (node.kind === "directory" || node.writes === "none") throw readOnly();
  if (node.writes === "log") throw new FileError("not_permitted", "a journal cannot be truncated; append with >>");
}

function readOnly(): FileError {
  return new FileError("not_permitted", "this file is read-only");
}
