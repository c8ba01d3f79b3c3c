import type { HeadOptions } from "../../core/api.js";
import type { Head } from "../../core/schemas/journal.js";
import type { Node, NodeContext, NodeStat } from "../node.js";

/** A file or folder that belongs to one journal, and exists as long as the journal does. */
export abstract class JournalPart {
  abstract readonly kind: Node["kind"];
  protected readonly context: NodeContext;
  protected readonly journalId: string;

  constructor(context: NodeContext, journalId: string) {
    this.context = context;
    this.journalId = journalId;
  }

  /** The time is the last append's, so `ls -t` shows the active journals first. */
  async stat(options?: HeadOptions): Promise<NodeStat> {
    const mayBeOld = options?.mayBeOld || this.kind === "directory";
    const head = await this.context.api.getHead(this.journalId, { mayBeOld });
    return { size: this.sizeOf(head), modifiedMs: Date.parse(head.updated_at) };
  }

  protected sizeOf(_head: Head): number {
    return 0;
  }
}
