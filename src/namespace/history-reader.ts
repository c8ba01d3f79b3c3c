import type { JournalApi } from "../journal/api.js";
import { historyConflict } from "../journal/feed.js";

/** The end of a line: its hash, which covers all before it. */
const anchorBytes = 67;
const maxOverlapBytes = 64 * 1024;

/** Reads a journal's bytes for one handle, and refuses to go on into a history other than the one that it has read. */
export class HistoryReader {
  readonly #api: JournalApi;
  readonly #journalId: string;
  #anchor: { offset: number; text: string } | undefined;

  constructor(api: JournalApi, journalId: string) {
    this.#api = api;
    this.#journalId = journalId;
  }

  async read(offset: number, length: number): Promise<Buffer> {
    const anchor = this.#anchor;
    // Reading on from where it stopped, one request serves for the check as well.
    const start =
      anchor && offset >= anchor.offset + anchorBytes && offset - anchor.offset <= maxOverlapBytes
        ? anchor.offset
        : offset;
    const bytes = await this.#api.readBytes(this.#journalId, start, offset - start + length);
    if (anchor) {
      const found = start < offset ? bytes : await this.#api.readBytes(this.#journalId, anchor.offset, anchorBytes);
      if (found.toString("latin1", 0, anchorBytes) !== anchor.text) throw historyConflict();
    }
    const at = bytes.lastIndexOf(0x0a) + 1 - anchorBytes;
    if (at >= 0 && start + at > (this.#anchor?.offset ?? -1))
      this.#anchor = { offset: start + at, text: bytes.toString("latin1", at, at + anchorBytes) };
    return bytes.subarray(offset - start);
  }
}
