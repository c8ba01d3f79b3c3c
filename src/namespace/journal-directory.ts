import type { DirectoryEntry, DirectoryNode, Node, NodeStat, Place } from "./node.js";
import { journalNames } from "./tree.js";

export class JournalDirectory implements DirectoryNode {
  readonly kind = "directory";
  readonly #place: Place;
  readonly #journalId: string;

  constructor(place: Place, journalId: string) {
    this.#place = place;
    this.#journalId = journalId;
  }

  /** The time is the last append's, so `ls -t` shows the active journals first. */
  async stat(): Promise<NodeStat> {
    const head = await this.#place.api.getHead(this.#journalId);
    return { size: 0, modifiedMs: Date.parse(head.updated_at) };
  }

  child(name: string): Node | undefined {
    return journalNames.child(this.#place, name, this.#journalId);
  }

  async *list(): AsyncIterable<DirectoryEntry[]> {
    yield journalNames.list(this.#place, this.#journalId);
  }
}
