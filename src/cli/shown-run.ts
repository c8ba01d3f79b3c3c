// What `journal show` says of a run, in words that its plain and Markdown forms share.
import type { VerifyResult } from "../core/schemas/evidence.js";
import type { RunReport, Step } from "../runs/run-views.js";
import { addTo } from "../runs/story-node.js";
import { counted, formatCost, formatCount, formatDuration, totalTokens } from "../runs/wording.js";
import { localClock, localDate, localZone } from "./local-time.js";

const maxNamed = 12;

export interface ShownRun {
  report: RunReport;
  /** Null if the caller may not verify. */
  verdict: VerifyResult | null;
  steps: Step[];
  /** Programs and connections. */
  observed: Step[];
}

export function isSound({ report, verdict }: ShownRun): boolean {
  return report.damage === null && verdict?.ok !== false;
}

/** Each is a name and its value. */
export function factsOf(shown: ShownRun): [string, string][] {
  const { overview, git, kind, changes, is_confined: isConfined } = shown.report;
  const { calls, failures, refusals, gaps, tokens, cost, started_at: startedAt, duration_ms: ms } = overview;
  const start = startedAt === null ? undefined : new Date(startedAt);
  const state = git && [git.branch, git.commit?.slice(0, 8), git.dirty && "dirty"].filter(Boolean).join(" ");
  const cached = tokens && `${formatCount(tokens.cache_read + tokens.cache_write)} cached`;
  const facts: Record<string, (string | number | false | null | undefined)[]> = {
    Agent: [overview.agent, ...overview.models],
    Kind: [overview.agent === null && overview.command === null && kind],
    Folder: [overview.folder && (state ? `${overview.folder} (${state})` : overview.folder)],
    Started: [
      start && `${localDate(start)} ${localClock(start)} ${localZone(start)}`,
      ms && `took ${formatDuration(ms)}`,
    ],
    Outcome: [overview.outcome, gaps && counted(gaps, "gap"), isConfined === false && "not confined"],
    Totals: [
      calls ? counted(calls, "call") : counted(overview.seq, "entry", "entries"),
      failures && `${failures} failed`,
      refusals && `${refusals} denied`,
      changes && `${counted(overview.files_changed ?? 0, "file")} changed`,
    ],
    Tokens: tokens
      ? [
          formatCount(totalTokens(tokens)),
          `${formatCount(tokens.input)} in`,
          `${formatCount(tokens.output)} out`,
          cached,
        ]
      : [],
    Cost: [
      cost && `${formatCost(cost)} (${cost.is_estimate ? "estimated from list prices" : "the agent's own figure"})`,
    ],
    Record: [verdictWords(shown), shown.report.is_spooled && "spooled on the writer's machine first"],
  };
  const named = Object.entries(facts).map(([name, parts]): [string, string] => [
    name,
    parts.filter(Boolean).join(", "),
  ]);
  return named.filter(([, value]) => value !== "");
}

function verdictWords({ report, verdict }: ShownRun): string {
  const [problem] = verdict?.problems ?? [];
  const shownPart = report.damage === null ? "" : `; nothing after seq ${report.overview.seq} is shown`;
  if (problem) return `FAILED at seq ${problem.seq}: ${problem.message}${shownPart}`;
  if (report.damage !== null) return `FAILED: ${report.damage}${shownPart}`;
  const entries = counted(report.overview.seq, "entry", "entries");
  if (!verdict) return `the hashes and links of ${entries} hold; this caller may not verify seals`;
  const sealedSeq = verdict.latest_seal_seq ?? 0;
  const partly = sealedSeq > 0 ? `sealed up to ${sealedSeq}` : "not sealed yet";
  const sealing = sealedSeq >= report.overview.seq && sealedSeq > 0 ? "sealed" : partly;
  return `verified, ${entries}, ${sealing}${verdict.proves === "consistency" ? ", by the archive's own keys" : ""}`;
}

/** What was traced under each call, as lines. Those under no call are at 0. */
export function tracedNotes(observed: readonly Step[]): Map<number, string[]> {
  const byCall = new Map<number, Step[]>();
  for (const step of observed) addTo(byCall, step.call_seq ?? 0, step);
  return new Map(
    [...byCall].map(([seq, steps]) => {
      const programs = steps.filter(({ kind }) => kind === "process").map(({ label }) => label);
      const addresses = steps.filter(({ kind }) => kind === "connection").map(({ text }) => text);
      return [seq, [...listed("ran", programs), ...listed("connected to", addresses)]];
    }),
  );
}

function listed(verb: string, names: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  const parts = [...counts].slice(0, maxNamed).map(([name, count]) => (count > 1 ? `${name} ×${count}` : name));
  const rest = counts.size > maxNamed ? ` and ${counts.size - maxNamed} more` : "";
  return parts.length === 0 ? [] : [`${verb} ${parts.join(", ")}${rest}`];
}

/** In a run that has ended, a call that never did is not "started". */
export function asTold(step: Step, { closed }: RunReport): Step {
  if (step.status !== "started") return step;
  if (step.kind === "call") return { ...step, status: closed ? "no end" : "running" };
  return step.kind === "run" ? { ...step, status: null } : step;
}
