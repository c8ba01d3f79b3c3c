import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

declare const sessionBrand: unique symbol;
/** The addon's handle on one mount's connection to the kernel. */
export type FuseSession = { readonly [sessionBrand]: true };

/** What `setattr` gets for an attribute that is to stay as it is. */
export const unchanged = -1;

/** A request that needs exactly one reply, under its `id`. */
type Request<More extends unknown[] = []> = (id: number, uid: number, node: number, ...more: More) => void;

/** A length of 0 reaches past any end of the file. */
type LockArguments = [lockOwner: number, type: number, start: number, length: number];

export interface Handlers {
  lookup: Request<[threadId: number, name: string]>;
  getattr: Request;
  setattr: Request<[mode: number, uid: number, gid: number, size: number]>;
  access: Request<[mask: number]>;
  mkdir: Request<[name: string]>;
  /** Any new name but a directory's: a file, a device or a link. */
  create: Request<[name: string]>;
  /** unlink or rmdir. */
  remove: Request<[name: string]>;
  /** `names` is the old name and the new one, with a slash between them. */
  rename: Request<[newParent: number, names: string]>;
  open: Request<[flags: number, threadId: number]>;
  read: Request<[handle: number, offset: number, length: number]>;
  write: Request<[handle: number, offset: number, flags: number, lockOwner: number, data: Buffer]>;
  /** The kernel writes back a page that was changed through a shared mapping. */
  writeMapped: Request;
  flush: Request<[handle: number, lockOwner: number]>;
  release: Request<[handle: number]>;
  /** fcntl's F_GETLK. */
  testLock: Request<LockArguments>;
  /** fcntl's F_SETLK, or F_SETLKW when `waits` is 1. */
  setLock: Request<[...LockArguments, handle: number, pid: number, waits: number]>;
  flock: Request<[handle: number, operation: number]>;
  opendir: Request;
  readdir: Request<[handle: number, offset: number, maxBytes: number]>;
  releasedir: Request<[handle: number]>;
  forget(node: number, lookups: number): void;
  /** A signal reached the thread that waits for this request, which still needs its reply. */
  interrupt(id: number, threadId: number): void;
  /** The last call: the connection has ended, by `close` or by an unmount from outside. */
  closed(): void;
}

export interface Attributes {
  ino: number;
  mode: number;
  uid: number;
  gid: number;
  size: number;
  blockBytes: number;
  modifiedMs: number;
}

export interface DirectoryPage {
  /** The position of the first entry. */
  offset: number;
  maxBytes: number;
  entries: { name: string; ino: number; mode: number }[];
}

export interface LookupReply {
  node: number;
  /** How long the kernel may cache the name. It never caches the attributes. */
  cacheSeconds: number;
  attributes: Attributes;
}

export interface LockReply {
  type: number;
  start: number;
  length: number;
  pid: number;
}

export type Reply<Value> = (session: FuseSession, id: number, value: Value) => void;

/** The addon in native/. A reply to a closed session does nothing. */
export interface Bridge {
  mount(dir: string, options: string, handlers: Handlers): FuseSession;
  /** Fails the requests that are left with ENOTCONN, and ends the connection even if files are open. */
  close(session: FuseSession, unmount: boolean): void;
  /** An errno, or 0 for success. */
  replyStatus: Reply<number>;
  replyEntry: Reply<LookupReply>;
  replyAttributes: Reply<Attributes>;
  replyOpen: Reply<{ handle: number; directIo: boolean }>;
  replyData: Reply<Buffer>;
  replyWritten: Reply<number>;
  replyLock: Reply<LockReply>;
  replyDirectory: Reply<DirectoryPage>;
  /** Puts bytes in the kernel's cache of a node. It waits for any read of their page, so the node must not be open. */
  storeBytes(session: FuseSession, node: number, offset: number, bytes: Buffer): void;
}

export function loadBridge(): Bridge {
  const addon = new URL("../../native/build/Release/fuse_bridge.node", import.meta.url);
  try {
    return createRequire(import.meta.url)(fileURLToPath(addon));
  } catch (cause) {
    const root = fileURLToPath(new URL("../../..", addon));
    throw new Error(
      "mounting needs the FUSE addon, which is not built or does not load: install fuse3, libfuse3-dev, pkg-config " +
        `and a C compiler, then run "npx node-gyp rebuild -C native" in ${root}`,
      { cause },
    );
  }
}
