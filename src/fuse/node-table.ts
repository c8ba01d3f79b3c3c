import { hash } from "node:crypto";

const rootId = 1;

export interface KernelNode {
  readonly id: number;
  readonly path: string;
  readonly ino: number;
  /** The references that the kernel has yet to forget. */
  lookups: number;
  openHandles: number;
  /** Whether a lookup has handed the node out for an open that may still come. */
  claimed: boolean;
}

/**
 * The nodes that the kernel knows. It lets one write at a time through to a node, so each lookup of
 * a file gets a node to itself: writers can then share a commit, and none stalls a reader's seek.
 */
export class NodeTable {
  readonly #byId = new Map<number, KernelNode>();
  readonly #latestByPath = new Map<string, KernelNode>();
  #nextId = rootId;

  constructor() {
    this.lookUp("/", "directory");
  }

  get(id: number): KernelNode {
    const node = this.#byId.get(id);
    if (!node) throw new Error(`the kernel used node ${id}, which it had forgotten`);
    return node;
  }

  lookUp(path: string, kind: "file" | "directory"): KernelNode {
    let node = this.#latestByPath.get(path);
    // A new id costs the kernel a second lookup, so a node that its last user has closed is used again.
    if (!node || (kind === "file" && (node.claimed || node.openHandles > 0))) {
      const ino = node?.ino ?? inodeNumber(path);
      node = { id: this.#nextId++, path, ino, lookups: 0, openHandles: 0, claimed: true };
      this.#byId.set(node.id, node);
      this.#latestByPath.set(path, node);
    }
    node.lookups++;
    node.claimed = true;
    return node;
  }

  opened(node: KernelNode): void {
    node.openHandles++;
    node.claimed = false;
  }

  released(node: KernelNode): void {
    node.openHandles--;
  }

  forget(id: number, lookups: number): void {
    const node = this.get(id);
    node.lookups -= lookups;
    if (node.lookups > 0 || id === rootId) return;
    this.#byId.delete(id);
    if (this.#latestByPath.get(node.path) === node) this.#latestByPath.delete(node.path);
  }
}

/** `st_ino`: 52 bits of the path's hash, so it is the same under every node id and after a remount. */
export function inodeNumber(path: string): number {
  return Number.parseInt(hash("sha256", path).slice(0, 13), 16);
}
