import { runCommand } from "../namespace/run-command.js";
import { type BackendOptions, withApi } from "./backend.js";

export function run(journalId: string, words: string[], options: BackendOptions): Promise<void> {
  return withApi(options, (api) => runCommand(api, journalId, words.join(" ")));
}
