import { requirePermission } from "../access/caller.js";
import { nextHead } from "../journal/follow-lines.js";
import { EntriesFile } from "./entries-file.js";
import { HistoryReader } from "./history-reader.js";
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
    const { api, shared } = this.#place;
    requirePermission(shared.grant, "journal:read");
    const reader = new HistoryReader(api, this.#journalId);
    let known = await api.getHead(this.#journalId);
    return {
      read: async (offset, length, signal) => {
        while (offset >= known.size_bytes && !known.closed) known = await nextHead(api, this.#journalId, known, signal);
        return reader.read(offset, length);
      },
    };
  }
}
