import type { VerifyScope } from "../journal/verdict.js";
import { type BackendOptions, withApi } from "./backend.js";
import { print, printJson, withProgress } from "./output.js";

interface VerifyOptions extends BackendOptions {
  scope?: VerifyScope[];
  json?: boolean;
}

export async function run(journalId: string, options: VerifyOptions): Promise<void> {
  const result = await withProgress(
    () => `verifying ${journalId}`,
    () => withApi(options, (api) => api.verify(journalId, { scopes: options.scope })),
  );
  const summary = `${result.ok ? "ok" : "FAILED"} journal=${result.journal_id} entries=${result.entries} head=${result.head_hash}`;
  const problems = (result.problems ?? []).map(({ kind, seq, message }) => `${kind} at seq ${seq}: ${message}`);
  if (!result.ok) process.exitCode = 1;
  await (options.json ? printJson(result) : print(`${[summary, ...problems].join("\n")}\n`));
}
