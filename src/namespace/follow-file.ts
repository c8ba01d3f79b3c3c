import { EntriesFile } from "./entries-file.js";
import type { FileNode, Handle, NodeStat, Place } from "./node.js";

/** The bytes of `entries`, whose end comes only when the journal is closed. */
export class FollowFile implements FileNode {
  readonly kind = "file";
  readonly writes = "none";
  readonly #place: Place;
  readonly #journalId: string;

  constructor(place: Place, journalId: string) {
    this.#place = place;
    this.#journalId = journalId;
  }

  stat(): Promise<NodeStat> {
    return new EntriesFile(this.#place, this.#journalId).stat();
  }

  async open(): Promise<Handle> {
    const { api } = this.#place;
    let known = { seq: 0, size_bytes: 0, closed: false };
    return {
      read: async (offset, length, signal) => {
        while (offset >= known.size_bytes && !known.closed) {
          known = await api.waitForHead(this.#journalId, known.seq, signal);
        }
        return api.readBytes(this.#journalId, offset, length);
      },
    };
  }
}
