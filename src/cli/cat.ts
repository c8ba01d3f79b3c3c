import { followLines } from "../journal/follow-lines.js";
import { type BackendOptions, withApi } from "./backend.js";
import { print } from "./output.js";

interface CatOptions extends BackendOptions {
  after?: number;
  limit?: number;
  follow?: boolean;
}

export function run(journalId: string, options: CatOptions): Promise<void> {
  return withApi(options, async (api) => {
    const { after: afterSeq, limit, follow } = options;
    for await (const lines of followLines(api, journalId, { afterSeq, limit, follow })) await print(lines);
  });
}
