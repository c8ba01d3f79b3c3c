import { setTimeout as sleep } from "node:timers/promises";
import type { FileChange } from "../namespace/file-changes.js";
import { BlankWriter } from "./blank-writer.js";
import type { NodeTable } from "./node-table.js";
import type { ErrorListener } from "./responder.js";

/** By then the write that caused a change has had its reply, and other writers have opened what they looked up. */
const firstPauseMs = 2;
/** Changes that keep coming are passed on this often, which costs the writers next to nothing. */
const laterPauseMs = 20;

interface Change {
  /** How many lookups came before it. A later one's caller finds the change by reading. */
  lookups: number;
  /** Whether the folder's watchers have yet to hear of it. */
  isNewsToFolder: boolean;
}

export interface WatchedMount {
  dir: string;
  /** Whether `dir` still leads to this mount. After a lazy unmount from outside it may lead to another. */
  isAttached(): boolean;
}

/**
 * Makes changes reach inotify's watchers. The kernel tells only those who watch the node that was written, or its
 * folder, and a watcher has a node to itself. FUSE has no way to raise an event, nor to learn of a watch. So after a
 * change, a process of ours writes to each node that was looked up and never opened, and we discard what it writes.
 */
export class Watchers {
  readonly #mount: WatchedMount;
  readonly #nodes: NodeTable;
  readonly #onError: ErrorListener;
  readonly #writer: BlankWriter;
  readonly #changes = new Map<string, Change>();
  #isNotifying = false;
  #isStopped = false;
  /** The node that our process is to get from its lookup. With none, it gets one as any writer does. */
  target: number | undefined;

  constructor(mount: WatchedMount, nodes: NodeTable, onError: ErrorListener) {
    this.#mount = mount;
    this.#nodes = nodes;
    this.#onError = onError;
    this.#writer = new BlankWriter(mount.dir, onError);
  }

  isOurProcess(threadId: number): boolean {
    return threadId === this.#writer.pid;
  }

  noteChange({ path, derivedPaths }: FileChange): void {
    const lookups = this.#nodes.fileLookups;
    this.#changes.set(path, { lookups, isNewsToFolder: true });
    for (const derived of derivedPaths) this.#changes.set(derived, { lookups, isNewsToFolder: false });
    if (!this.#isNotifying) this.#notifyUntilQuiet().catch(this.#onError);
  }

  /** A write has succeeded, which the kernel itself tells the folder's watchers. */
  noteWrite(path: string): void {
    const change = this.#changes.get(path);
    if (change) change.isNewsToFolder = false;
  }

  stop(): void {
    this.#isStopped = true;
    this.#writer.stop();
  }

  async #notifyUntilQuiet(): Promise<void> {
    this.#isNotifying = true;
    try {
      await sleep(firstPauseMs);
      while (this.#changes.size > 0) {
        for (const path of [...this.#changes.keys()]) await this.#notify(path);
        await sleep(laterPauseMs, undefined, { ref: false });
      }
    } finally {
      this.#isNotifying = false;
    }
  }

  async #notify(path: string): Promise<void> {
    const { lookups, isNewsToFolder } = this.#changes.get(path) as Change;
    this.#changes.delete(path);
    const unopened = this.#nodes.unopenedNodesOf(path, lookups);
    if (!unopened || (unopened.length === 0 && !isNewsToFolder)) return;
    if (!this.#mount.isAttached()) return;
    // The last write goes to another node. The kernel then forgets those that only its cache of names held.
    for (const target of [...unopened, undefined]) {
      if (this.#isStopped) return;
      this.target = target;
      await this.#writer.writeTo(path);
    }
  }
}
