import { hash } from "node:crypto";
import { constants } from "node:fs";
import { posix } from "node:path";
import { JournalError } from "../core/errors.js";
import type { Namespace, OpenDirectory, OpenFile, Stat } from "../namespace/namespace.js";
import { childPath, type OpenMode } from "../namespace/node.js";
import { type Attributes, type Bridge, type Handlers, type LookupReply, unchanged } from "./bridge.js";
import { createFileLocks } from "./file-locks.js";
import { HandleTable } from "./handle-table.js";
import { NodeTable } from "./node-table.js";
import type { CleanUp, ErrorListener, Responder } from "./responder.js";
import { type WatchedMount, Watchers } from "./watchers.js";

const { O_APPEND, O_RDWR, O_TRUNC, O_WRONLY, S_IFDIR, S_IFREG } = constants;

const typeBits = { file: S_IFREG, directory: S_IFDIR };
/** Every lookup of a file must reach us, to get a node of its own. */
const cacheSeconds = { file: 0, directory: 1 };
/** `cat` and `cp` move this much at a time, and each write costs at least one commit. */
const fileBlockBytes = 1024 * 1024;
const directoryBlockBytes = 4096;
/** The room that an entry with the shortest name takes in a reply to readdir. */
const minDirectoryEntryBytes = 32;
/** 52 bits, which a JavaScript number holds exactly. */
const inodeHexDigits = 13;

export interface KernelAdapter extends Omit<Handlers, "closed"> {
  /** Releases the handles that are still open, which the kernel will not do once the connection has ended. */
  releaseAll(): void;
  watchers: Pick<Watchers, "noteChange" | "stop">;
}

/** What our own process opens in order to wake watchers. */
const discardingFile: OpenFile = {
  read: async () => Buffer.alloc(0),
  write: async () => {},
  flush() {},
  release() {},
};

/** Turns the kernel's node ids, handles and flags into calls of the namespace. */
export function createKernelAdapter(
  namespace: Namespace,
  mount: WatchedMount,
  bridge: Bridge,
  responder: Responder,
  onError: ErrorListener,
): KernelAdapter {
  const nodes = new NodeTable();
  const files = new HandleTable<OpenFile>(onError);
  const directories = new HandleTable<OpenDirectory>(onError);
  const pathOf = (node: number): string => nodes.pathOf(node);
  const locks = createFileLocks(bridge, responder, pathOf, (handle, action) => files.whenSettled(handle, action));
  const watchers = new Watchers(mount, nodes, onError);

  function lookUpFile(parent: number, name: string, target: number | undefined): number {
    return target !== undefined && nodes.lookUpAgain(target, parent, name) ? target : nodes.lookUpFile(parent, name);
  }

  async function lookUp(uid: number, parent: number, name: string, target?: number): Promise<LookupReply> {
    const path = childPath(pathOf(parent), name);
    const stat = await namespace.lookUp(uid, path);
    const node = stat.kind === "file" ? lookUpFile(parent, name, target) : nodes.lookUpDirectory(parent, name);
    return { node, cacheSeconds: cacheSeconds[stat.kind], attributes: toAttributes(path, stat) };
  }

  async function open(uid: number, node: number, flags: number): Promise<OpenFile> {
    const path = pathOf(node);
    nodes.markOpened(node, (flags & O_WRONLY) !== 0 && (flags & O_APPEND) !== 0);
    // The kernel bounds a memory mapping by the size that it knows, and asks for none before it makes one.
    if ((flags & O_WRONLY) === 0 && namespace.isLog(uid, path)) {
      const { size } = await namespace.stat(uid, path);
      if (!nodes.mayBeShared(node)) responder.tellSize(node, size);
    }
    return namespace.open(uid, path, toOpenMode(flags));
  }

  /** A watcher's node still counts as unopened afterwards. */
  function openToNotify(node: number): OpenFile {
    if (node !== watchers.target) nodes.markOpened(node);
    return discardingFile;
  }

  // A killed caller never learns the node or handle that was made for it, so the kernel will never give it back.
  const forgetNode: CleanUp<{ node: number }> = async (work) => nodes.forget((await work).node, 1);
  const releaseFile: CleanUp<{ handle: number }> = async (work) => files.release((await work).handle);
  const releaseDirectory: CleanUp<{ handle: number }> = async (work) => directories.release((await work).handle);

  return {
    ...locks.handlers,
    watchers,

    lookup(id, uid, parent, threadId, name) {
      const target = watchers.isOurProcess(threadId) ? watchers.target : undefined;
      responder.respond(id, bridge.replyEntry, () => lookUp(uid, parent, name, target), forgetNode);
    },

    forget(node, lookups) {
      try {
        nodes.forget(node, lookups);
      } catch (error) {
        onError(error);
      }
    },

    getattr: (id, uid, node) =>
      responder.respond(id, bridge.replyAttributes, async () => {
        const path = pathOf(node);
        // Many programs fstat what they opened to append to, and a spool must not make them wait for its server.
        return toAttributes(path, await namespace.stat(uid, path, { mayBeOld: nodes.isOpenToAppend(node) }));
      }),

    setattr: (id, caller, node, ...values) =>
      responder.respond(id, bridge.replyAttributes, async () => {
        const path = pathOf(node);
        const [permissions, uid, gid, size] = values.map((value) => (value === unchanged ? undefined : value));
        return toAttributes(path, await namespace.changeAttributes(caller, path, { permissions, uid, gid, size }));
      }),

    access: (id, uid, node, mask) =>
      responder.respondNow(id, () => {
        if (!namespace.permits(uid, pathOf(node), mask)) throw new JournalError("forbidden", "no such access");
      }),

    mkdir: (id, uid, parent, name) =>
      responder.respond(
        id,
        bridge.replyEntry,
        async () => {
          await namespace.makeDirectory(uid, pathOf(parent), name);
          return lookUp(uid, parent, name);
        },
        forgetNode,
      ),

    create: (id, uid, parent, name) =>
      responder.respond(
        id,
        bridge.replyEntry,
        async () => lookUp(uid, parent, await namespace.create(uid, pathOf(parent), name)),
        forgetNode,
      ),

    remove: (id, uid, parent, name) =>
      responder.respond(id, bridge.replyStatus, () => namespace.refuse(uid, childPath(pathOf(parent), name), "remove")),

    rename: (id, uid, parent, newParent, names) =>
      responder.respond(id, bridge.replyStatus, async () => {
        const [name = "", newName = ""] = names.split("/");
        await namespace.rename(uid, childPath(pathOf(parent), name), pathOf(newParent), newName);
        return 0;
      }),

    open: (id, uid, node, flags, threadId) =>
      responder.respond(
        id,
        bridge.replyOpen,
        async () => {
          const file = watchers.isOurProcess(threadId) ? openToNotify(node) : await open(uid, node, flags);
          // Nothing may be cached: what is read is not what was written, and other daemons append too.
          return { handle: files.add(file), directIo: true };
        },
        releaseFile,
      ),

    read(id, _uid, _node, handle, offset, length) {
      const controller = new AbortController();
      const read = () => files.use(handle, (file) => file.read(offset, length, controller.signal));
      responder.respond(id, bridge.replyData, read, (work) => files.abandon(handle, work), controller);
    },

    write(id, _uid, node, handle, offset, flags, owner, data) {
      const write = async () => {
        const path = pathOf(node);
        await files.use(handle, (file) => file.write({ data, offset, append: (flags & O_APPEND) !== 0, owner }));
        if (!files.isAbandoned(handle)) watchers.noteWrite(path);
        return data.length;
      };
      responder.respond(id, bridge.replyWritten, write, (work) => files.abandon(handle, work));
    },

    writeMapped: (id, uid, node) =>
      responder.respond(id, bridge.replyStatus, () => {
        // The kernel keeps this failure with the node, and would report it to the next process that closes it.
        nodes.retire(node);
        return namespace.refuse(uid, pathOf(node), "writeMapped");
      }),

    flush: (id, _uid, node, handle, owner) =>
      responder.respondNow(id, () => {
        locks.closed(pathOf(node), handle, owner);
        files.get(handle).flush(owner);
      }),

    release: (id, _uid, node, handle) =>
      responder.respondNow(id, () => {
        locks.released(pathOf(node), handle);
        if (files.get(handle) !== discardingFile) nodes.markIdle(node);
        files.release(handle);
      }),

    opendir: (id, uid, node) =>
      responder.respond(
        id,
        bridge.replyOpen,
        async () => {
          const directory = await namespace.openDirectory(uid, pathOf(node));
          return { handle: directories.add(directory), directIo: false };
        },
        releaseDirectory,
      ),

    readdir(id, _uid, node, handle, offset, maxBytes) {
      const list = async () => {
        const path = pathOf(node);
        const maxEntries = Math.ceil(maxBytes / minDirectoryEntryBytes);
        const page = await directories.use(handle, (directory) => directory.read(offset, maxEntries));
        const entries = page.map(({ name, kind }) => ({
          name,
          ino: inodeNumber(posix.join(path, name)),
          mode: typeBits[kind],
        }));
        return { offset, maxBytes, entries };
      };
      responder.respond(id, bridge.replyDirectory, list, (work) => directories.abandon(handle, work));
    },

    releasedir: (id, _uid, _node, handle) => responder.respondNow(id, () => directories.release(handle)),

    interrupt: (id, threadId) => responder.interrupt(id, threadId),

    releaseAll() {
      files.releaseAll();
      directories.releaseAll();
    },
  };
}

function toOpenMode(flags: number): OpenMode {
  const write = (flags & (O_WRONLY | O_RDWR)) !== 0;
  return { write, append: (flags & O_APPEND) !== 0, truncate: (flags & O_TRUNC) !== 0 };
}

function toAttributes(path: string, stat: Stat): Attributes {
  const { kind, permissions, uid, gid, size, modifiedMs } = stat;
  return {
    ino: inodeNumber(path),
    mode: typeBits[kind] | permissions,
    uid,
    gid,
    size,
    modifiedMs,
    blockBytes: kind === "file" ? fileBlockBytes : directoryBlockBytes,
  };
}

/** `st_ino`: the start of the path's hash, so it is the same under every node id and after a remount. */
function inodeNumber(path: string): number {
  return Number.parseInt(hash("sha256", path).slice(0, inodeHexDigits), 16);
}
