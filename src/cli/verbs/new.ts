import { type BackendOptions, withApi } from "../../config/backend.js";
import { parseLabel } from "../../core/entry/label.js";
import type { CreateRequest } from "../../core/schemas/journal.js";
import { print, printJson } from "../output.js";

export interface CreateOptions {
  id?: string;
  kind?: string;
  title?: string;
  meta?: string[];
  retention?: string[];
}

export function createRequestOf({ id, kind, title, meta, retention = [] }: CreateOptions): CreateRequest {
  const periods = Object.fromEntries(retention.map(parseLabel).map(({ key, value }) => [key, value]));
  return { journal_id: id, kind, title, labels: meta?.map(parseLabel), retention: periods };
}

export async function run(options: BackendOptions & CreateOptions & { json?: boolean }): Promise<void> {
  const journal = await withApi(options, (api) => api.createJournal(createRequestOf(options)));
  const { journal_id, idempotent, spooled } = journal;
  // Only the server can say the rest.
  const known = spooled ? { journal_id, idempotent, spooled } : journal;
  await (options.json ? printJson(known) : print(`${journal.journal_id}\n`));
}
