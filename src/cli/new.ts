import { parseLabel } from "../journal/label.js";
import { type BackendOptions, withApi } from "./backend.js";
import { print, printJson } from "./output.js";

export interface CreateOptions {
  id?: string;
  kind?: string;
  title?: string;
  meta?: string[];
}

export async function run(options: BackendOptions & CreateOptions & { json?: boolean }): Promise<void> {
  const request = {
    journal_id: options.id,
    kind: options.kind,
    title: options.title,
    labels: options.meta?.map(parseLabel),
  };
  const journal = await withApi(options, (api) => api.createJournal(request));
  await (options.json ? printJson(journal) : print(`${journal.journal_id}\n`));
}
