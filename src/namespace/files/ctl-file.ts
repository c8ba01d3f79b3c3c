import type { Permission } from "../../access/caller.js";
import { runCommand } from "../../client/control-commands.js";
import type { Dialogue } from "../handles/dialogue-handle.js";
import type { NodeContext, NodeStat, OpenMode } from "../node.js";
import { DialogueFile } from "./dialogue-file.js";

/** Each line written is a command for the journal, such as `seal`. A read gives the journal's id. */
export class CtlFile extends DialogueFile {
  readonly #journalId: string;

  constructor(context: NodeContext, journalId: string) {
    super(context);
    this.#journalId = journalId;
  }

  override async stat(): Promise<NodeStat> {
    const head = await this.context.api.getHead(this.#journalId, { mayBeOld: true });
    return { size: this.#journalId.length + 1, modifiedMs: Date.parse(head.created_at) };
  }

  protected permissionsToOpen({ write }: OpenMode): Permission[] {
    return write ? ["journal:create", "journal:seal"] : ["journal:read"];
  }

  protected startDialogue(): Dialogue {
    return {
      receive: (line) => runCommand(this.context.api, this.#journalId, line),
      reply: () => [`${this.#journalId}\n`].values(),
    };
  }
}
