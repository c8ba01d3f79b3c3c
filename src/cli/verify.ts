import { type BackendOptions, openDaemonBackend } from "./backend.js";

export async function run(journalId: string, options: BackendOptions & { json?: boolean }): Promise<void> {
  const backend = await openDaemonBackend(options);
  const result = await backend
    .apiFor(process.getuid?.() ?? 0)
    .verify(journalId)
    .finally(() => backend.close());
  const summary = `${result.ok ? "ok" : "FAILED"} journal=${result.journal_id} entries=${result.entries} head=${result.head_hash}`;
  const problems = (result.problems ?? []).map(({ kind, seq, message }) => `${kind} at seq ${seq}: ${message}`);
  console.log(options.json ? JSON.stringify(result) : [summary, ...problems].join("\n"));
  if (!result.ok) process.exitCode = 1;
}
