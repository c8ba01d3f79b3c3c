import type { NodeContext } from "../node.js";
import { type Snapshot, SnapshotFile } from "./snapshot-file.js";

export class HeadFile extends SnapshotFile {
  readonly #journalId: string;

  constructor(context: NodeContext, journalId: string) {
    super(context);
    this.#journalId = journalId;
  }

  protected async snapshot(): Promise<Snapshot> {
    const head = await this.context.api.getHead(this.#journalId);
    const { seq, head_hash, head_sealed, latest_seal_seq, closed } = head;
    const stored = { seq, head_hash, head_sealed, latest_seal_seq, closed };
    // A spool that has never seen the head must not make one up.
    const unknown = head_hash === "" && { seq: null, head_hash: null };
    return {
      text: `${JSON.stringify({ ...stored, ...unknown, ...head.spool })}\n`,
      modifiedMs: Date.parse(head.updated_at),
    };
  }
}
