import { checkedArtifact } from "../../client/checked-artifact.js";
import { checkedLines } from "../../client/checked-lines.js";
import { type BackendOptions, withApi } from "../../config/backend.js";
import { JournalError } from "../../core/errors.js";
import { printPainted } from "../colour.js";
import { print } from "../output.js";
import { UsageError } from "../usage-error.js";

interface CatOptions extends BackendOptions {
  after?: number;
  limit?: number;
  follow?: boolean;
  raw?: boolean;
  withArtifacts?: boolean;
  timeline?: boolean;
  seq?: number;
  artifact?: string;
}

export async function run(journalId: string, options: CatOptions): Promise<void> {
  const { seq, artifact, follow } = options;
  if (artifact !== undefined && seq === undefined)
    throw new UsageError("--artifact needs --seq, the entry that it is attached to");
  const range = seq === undefined ? { afterSeq: options.after, limit: options.limit } : { afterSeq: seq - 1, limit: 1 };
  const wantsLines = options.raw || options.withArtifacts || seq !== undefined || !process.stdout.isTTY;
  const wantsTimeline = artifact === undefined && (options.timeline || !wantsLines);
  await withApi(options, async (api) => {
    const chunks =
      artifact === undefined
        ? checkedLines(api, journalId, { ...range, follow })
        : checkedArtifact(api, journalId, seq as number, artifact);
    const timeline = wantsTimeline ? new (await import("../timeline.js")).Timeline(api) : undefined;
    let hasPrinted = false;
    for await (const chunk of chunks) {
      await (timeline ? printPainted(await timeline.format(chunk)) : print(chunk));
      hasPrinted = true;
    }
    if (seq === undefined || artifact !== undefined || hasPrinted) return;
    const head = await api.getHead(journalId);
    const extent = head.seq === 0 ? "it is empty" : `its last is ${head.seq}`;
    throw new JournalError("not_found", `journal ${journalId} has no entry ${seq}: ${extent}`);
  });
}
