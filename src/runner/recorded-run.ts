import { setTimeout as sleep } from "node:timers/promises";
import type { RunProcess } from "../agents/agent.js";
import { OpenCalls } from "../agents/open-calls.js";
import { quoteWords } from "../agents/programs.js";
import type { JournalApi } from "../core/api.js";
import { hasCode } from "../core/errors.js";
import { hasProc } from "../store/proc-folder.js";
import { AgentRecorder } from "./agent-recorder.js";
import type { ChangeRecorder } from "./changes/change-recorder.js";
import { processTree } from "./child/process-tree.js";
import { statusOf } from "./child/run-child.js";
import { type CommandPlan, runCommand } from "./run-command.js";
import type { RunJournal } from "./run-journal.js";

const maxSubjectChars = 900;
/** How often an agent's session is read, and how often it is looked for in the first seconds. */
const pollMs = 100;
const seekMs = 20;
const seekForMs = 5000;
/** Gaps are stored this often, so that a flood of failures becomes few entries. */
const gapIntervalMs = 1000;

export interface RunPlan extends CommandPlan {
  /** The command as the user gave it. */
  command: readonly string[];
  runsFolder: string;
  /** Absent when file changes are not recorded. */
  changes: ChangeRecorder | undefined;
  /** Takes the child's mount away, so that nothing of the child's can follow the last entry. */
  unmount(): Promise<void>;
}

/**
 * Runs the command between a first and a last entry, and closes the journal. Resolves to its exit code. If the last
 * entry cannot be stored it rejects, and the journal is left for `closeInterrupted`.
 */
export async function recordRun(plan: RunPlan): Promise<number> {
  const { journal, sources, changes } = plan;
  // It is one string, so that redaction sees a flag and its secret value together.
  const commandLine = quoteWords(plan.command);
  const subjects = commandLine.length <= maxSubjectChars ? [`command:${commandLine}`] : [];
  const { folder, artifacts } = (await changes?.start(journal)) ?? {};
  const manner = {
    confined: plan.prefix.length > 0,
    traced: plan.isTraced,
    ...(!hasProc && { processes_seen: false }),
  };
  const summary = { command: commandLine, cwd: process.cwd(), ...manner, folder };
  await journal.observe({ type: "run.started", status: "started", subjects, summary, artifacts });

  const startedMs = performance.now();
  const run = {
    startedMs: Date.now(),
    cwd: process.cwd(),
    runsFolder: plan.runsFolder,
    sources,
    openCalls: new OpenCalls(),
  };
  const agents = new AgentRecorder(journal, plan.prepared.watched, run);
  let childPid: number | undefined;
  const processes = (): RunProcess[] => (childPid === undefined ? [] : processTree(childPid));
  sources.findSession = () => agents.findSession(processes());
  sources.onReport = (report) => agents.takeReport(report, processes);
  const exited = new AbortController();
  // A gateway lives long and has no agent to follow, so it does not poll.
  const following = plan.isMcp ? undefined : followAgents(agents, processes, exited.signal);
  const watching = changes?.follow(exited.signal);
  const storingGaps = storeGapsAsTheyCome(journal, exited.signal);
  // A failure is thrown where this is awaited, once the command has ended.
  storingGaps.catch(() => {});
  const end = await runCommand(plan, (pid) => {
    childPid = pid;
  }).finally(() => {
    journal.limitPatience();
    exited.abort();
  });
  const durationMs = Math.round(performance.now() - startedMs);

  await plan.unmount();
  await following;
  await agents.labelReportedSessions();
  await watching;
  journal.limitPatience();
  const folderAtEnd = await changes?.finish();
  await storingGaps;
  if (end.hasStarted) agents.finish();
  if (end.outputCutAtMs !== undefined) sources.noteOutputCut(end.outputCutAtMs);
  const status = journal.gaps.messages.length > 0 ? "incomplete" : statusOf(end);
  const outcome = { exit_code: end.exitCode, duration_ms: durationMs, ...folderAtEnd };
  journal.limitPatience();
  await journal.storeGaps(...end.observations, { type: "run.completed", status, subjects, summary: outcome });
  await journal.patiently(() => journal.api.closeJournal(journal.id));
  return end.exitCode;
}

async function followAgents(agents: AgentRecorder, processes: () => RunProcess[], exited: AbortSignal): Promise<void> {
  const seekUntilMs = performance.now() + seekForMs;
  while (!exited.aborted) {
    const isEager = agents.isSeeking && performance.now() < seekUntilMs;
    await pause(isEager ? seekMs : pollMs, exited);
    if (!exited.aborted) await agents.catchUp(processes(), false);
  }
  await agents.catchUp([], true);
}

async function storeGapsAsTheyCome(journal: RunJournal, exited: AbortSignal): Promise<void> {
  while (!exited.aborted) {
    await pause(gapIntervalMs, exited);
    if (!exited.aborted) await journal.storeGaps();
  }
}

/** Waits, but no longer than until the signal aborts. */
async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {});
}

/** For a run whose runner died. */
export async function closeInterrupted(api: JournalApi, journalId: string): Promise<void> {
  try {
    const { seq, spool } = await api.getHead(journalId);
    // The key makes a second try, or a second process, add nothing.
    const entries = [JSON.stringify({ type: "run.interrupted", status: "cancelled", correlation_id: journalId })];
    if (seq > 0 || spool?.undelivered || spool?.stale)
      await api.append(journalId, { entries, idempotencyKey: "run.interrupted", source: "gateway_observed" });
    await api.closeJournal(journalId);
  } catch (error) {
    if (!hasCode(error, "not_found", "gone", "journal_closed")) throw error;
  }
}
