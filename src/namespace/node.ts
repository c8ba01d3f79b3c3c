import type { Duplex } from "node:stream";
import type { Grant } from "../access/caller.js";
import type { EventMapper } from "../agents/event-mapper.js";
import type { Format } from "../agents/formats.js";
import type { HeadOptions, JournalApi } from "../core/api.js";
import type { Budget } from "../core/budget.js";
import type { Source } from "../core/entry/source.js";
import type { RefusalLog } from "./refusal-log.js";

/** The settings and state that all the files of one mount have in common. */
export interface MountContext {
  source: Source;
  startedAtMs: number;
  refusals: RefusalLog;
  /** The mount's permissions. The API enforces them; files also check them at open, where shells report a refusal. */
  grant: Grant;
  /** Bounds the bytes that open handles keep in memory. */
  buffers: Budget;
  /** Appends that a handle began at its release. No request waits for them, so an unmount must. */
  lateAppends: Set<Promise<unknown>>;
  /** The open handles of the file that carries HTTP, counted so that their number can be bounded. */
  channels: Set<Handle>;
  /** A mapper for a newly opened file of `ingest/`. */
  newMapper(journalId: string, format: Format, onWrongFormat: (message: string) => void): EventMapper;
  /** Tells whoever serves the mount that something which was meant for a journal did not get there. */
  reportFailedWrite(path: string, error: unknown, bytes?: number): void;
  /** Answers HTTP on `connection` with the rights of `uid`. */
  serveHttp(connection: Duplex, uid: number): Promise<void>;
}

/** What a file or directory is made from: its path, who is asking, and the API with that caller's identity. */
export interface NodeContext {
  path: string;
  uid: number;
  api: JournalApi;
  mount: MountContext;
}

export interface NodeStat {
  size: number;
  modifiedMs: number;
}

export interface OpenMode {
  write: boolean;
  append: boolean;
  truncate: boolean;
}

export interface Write {
  data: Buffer;
  offset: number;
  append: boolean;
  /** The kernel's lock owner, which tells apart the processes that share a handle. */
  owner: number;
}

/** One open of a file. Its caller sends it one write at a time. */
export interface Handle {
  /** Gives no bytes only at the end of the file. A read that may wait without limit rejects when `signal` aborts. */
  read(offset: number, length: number, signal?: AbortSignal): Promise<Buffer>;
  /** Takes all of the data or rejects. */
  write?(write: Write): Promise<void>;
  /** `owner` closed one of the descriptors for this handle. */
  flush?(owner: number): void;
  /** The last descriptor is gone. */
  release?(): void;
}

export interface FileNode {
  readonly kind: "file";
  /**
   * What a write does. A "log" only grows, so it refuses truncation. A "control" file stores nothing, so it ignores
   * it.
   */
  readonly writes: "none" | "log" | "control";
  /** Rejects with `not_found` when the file does not exist. */
  stat(options?: HeadOptions): Promise<NodeStat>;
  open(mode: OpenMode): Promise<Handle>;
}

export interface DirectoryEntry {
  name: string;
  kind: Node["kind"];
}

export interface DirectoryNode {
  readonly kind: "directory";
  stat(): Promise<NodeStat>;
  /** The node that `name` would stand for, found without asking the store. Its `stat` shows whether it exists. */
  child(name: string): Node | undefined;
  list(): AsyncIterable<DirectoryEntry[]>;
  makeDirectory?(name: string): Promise<void>;
  /** If a logger that rotates one of these files could create `name`, the name of that file. */
  rotatedFrom?(name: string): string | undefined;
}

export type Node = FileNode | DirectoryNode;

export function childPath(path: string, name: string): string {
  return path === "/" ? `/${name}` : `${path}/${name}`;
}

export function childContext(context: NodeContext, name: string): NodeContext {
  return { path: childPath(context.path, name), uid: context.uid, api: context.api, mount: context.mount };
}
