import { posix } from "node:path";
import { childPath } from "../namespace/node.js";

const rootId = 1;

/** It holds no path, to stay small: after a `find`, the kernel remembers one for every file of every journal. */
interface KernelNode {
  readonly id: number;
  readonly parent: KernelNode | undefined;
  readonly name: string;
  /** The references that the kernel has yet to forget. */
  lookups: number;
  isRetired: boolean;
  isOpenToAppend: boolean;
  /** In a directory: the file that was closed last, unless a lookup has taken it since. */
  idleFile: KernelNode | undefined;
  /** In a directory: the nodes of its files. */
  files: Set<KernelNode> | undefined;
  /** In a file that was looked up and then not opened, as a watcher's is: the number of that lookup. */
  unopenedSince: number | undefined;
}

/**
 * The nodes that the kernel knows. It lets one write at a time through to a node, so each lookup of
 * a file gets a node to itself: writers can then share a commit, and none stalls a reader's seek.
 */
export class NodeTable {
  readonly #byId = new Map<number, KernelNode>();
  readonly #directories = new Map<string, KernelNode>();
  #nextId = rootId;
  /** How many lookups of files there have been. */
  fileLookups = 0;

  constructor() {
    this.#add(undefined, "");
  }

  pathOf(id: number): string {
    return pathOf(this.#get(id));
  }

  lookUpDirectory(parentId: number, name: string): number {
    const parent = this.#get(parentId);
    const path = childPath(pathOf(parent), name);
    const node = this.#directories.get(path) ?? this.#add(parent, name);
    this.#directories.set(path, node);
    node.lookups++;
    return node.id;
  }

  /** A new id costs the kernel a second lookup, so a node that its user has closed is used again. */
  lookUpFile(parentId: number, name: string): number {
    const parent = this.#get(parentId);
    const node = parent.idleFile?.name === name ? parent.idleFile : this.#add(parent, name);
    if (parent.idleFile === node) parent.idleFile = undefined;
    parent.files ??= new Set();
    parent.files.add(node);
    node.isOpenToAppend = false;
    node.unopenedSince = ++this.fileLookups;
    node.lookups++;
    return node.id;
  }

  /** Gives out an unopened node once more, if the kernel still has it and it has this name. */
  lookUpAgain(id: number, parentId: number, name: string): boolean {
    const node = this.#byId.get(id);
    if (node?.name !== name || node.parent?.id !== parentId || !node.unopenedSince) return false;
    node.lookups++;
    return true;
  }

  markOpened(id: number, isToAppend = false): void {
    const node = this.#get(id);
    node.isOpenToAppend = isToAppend;
    // It is being opened again through /proc, and we do not count its opens.
    if (!node.unopenedSince) this.retire(id);
    node.unopenedSince = undefined;
  }

  isOpenToAppend(id: number): boolean {
    return this.#get(id).isOpenToAppend;
  }

  /** False only if the node has had no more than one open since its lookup. */
  mayBeShared(id: number): boolean {
    return this.#byId.get(id)?.isRetired !== false;
  }

  /** Keeps a node from being given to another lookup. */
  retire(id: number): void {
    const node = this.#get(id);
    node.isRetired = true;
    if (node.parent?.idleFile === node) node.parent.idleFile = undefined;
  }

  /** Offers the node of a file that was closed to the next lookup of its name. */
  markIdle(id: number): void {
    const node = this.#get(id);
    if (node.parent && !node.isRetired) node.parent.idleFile = node;
  }

  /** A file's nodes from the first `lookups` lookups that are still unopened. Undefined if the kernel does not know the file's folder. */
  unopenedNodesOf(path: string, lookups: number): number[] | undefined {
    const folder = this.#directories.get(posix.dirname(path));
    if (!folder) return undefined;
    const name = posix.basename(path);
    const nodes = [...(folder.files ?? [])].filter((node) => node.name === name);
    return nodes.filter(({ unopenedSince }) => unopenedSince && unopenedSince <= lookups).map(({ id }) => id);
  }

  forget(id: number, lookups: number): void {
    const node = this.#get(id);
    node.lookups -= lookups;
    if (node.lookups > 0 || !node.parent) return;
    this.#byId.delete(id);
    this.#directories.delete(pathOf(node));
    node.parent.files?.delete(node);
    if (node.parent.idleFile === node) node.parent.idleFile = undefined;
  }

  #add(parent: KernelNode | undefined, name: string): KernelNode {
    const node = {
      id: this.#nextId++,
      parent,
      name,
      lookups: 0,
      isRetired: false,
      isOpenToAppend: false,
      idleFile: undefined,
      files: undefined,
      unopenedSince: undefined,
    };
    this.#byId.set(node.id, node);
    return node;
  }

  #get(id: number): KernelNode {
    const node = this.#byId.get(id);
    if (!node) throw new Error(`the kernel used node ${id}, which it had forgotten`);
    return node;
  }
}

function pathOf(node: KernelNode): string {
  return node.parent ? childPath(pathOf(node.parent), node.name) : "/";
}
