import { formatSeal } from "../journal/seal.js";
import { type BackendOptions, withApi } from "./backend.js";
import { print } from "./output.js";

export async function run(journalId: string, options: BackendOptions): Promise<void> {
  await print(`${formatSeal(await withApi(options, (api) => api.sealJournal(journalId)))}\n`);
}
