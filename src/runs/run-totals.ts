import { objectAt, textAt } from "../agents/event-members.js";
import { spooledSubject } from "../core/entry/subject.js";
import type { Journal } from "../core/schemas/journal.js";
import type { RunOverview, Tokens } from "../core/schemas/runs.js";
import { type AgentEntry, agentOf } from "./content/content.js";
import { type Usage, UsageTally } from "./content/usage.js";
import type { GitState } from "./observed-entries.js";
import { RunChanges } from "./run-changes.js";
import { isAgentsType, isObserved, type RunEntry } from "./run-entry.js";
import type { Step } from "./run-views.js";
import { oneLine } from "./step-text.js";

export type Pricer = (usage: Usage, atMs: number) => Promise<number | undefined>;

/** The facts and figures of a whole run. */
export class RunTotals {
  readonly changes = new RunChanges();
  readonly counts = { calls: 0, failures: 0, refusals: 0, gaps: 0 };
  folder: string | null;
  isConfined: boolean | null = null;
  isSpooled = false;
  isTraced = false;
  git: GitState | null = null;
  seq = 0;
  firstMs = Number.POSITIVE_INFINITY;
  lastMs = Number.NEGATIVE_INFINITY;
  prompt: string | null = null;
  readonly #usage = new UsageTally();
  #agent: string | undefined;
  #command: string | null = null;
  #outcome: RunOverview["outcome"] = null;
  /** The runner's clock is ours, so where there is one, an agent's times do not stretch the run. */
  #hasRunnersTimes = false;

  constructor({ meta }: Pick<Journal, "meta">) {
    this.#agent = meta.agent;
    this.folder = meta.cwd ?? null;
  }

  addEntry(given: AgentEntry): void {
    const { entry } = given;
    this.seq = entry.seq;
    this.isSpooled ||= entry.subjects.includes(spooledSubject);
    this.changes.add(entry);
    if (isObserved(entry) && entry.type.startsWith("run.")) this.#addRunEntry(entry, given);
    if (isAgentsType(entry.type)) {
      this.#usage.add(given);
      this.#agent ??= agentOf(given);
    }
    if (entry.type === "journal.control.close" && this.#outcome === "running") this.#outcome = "incomplete";
    // These may come long after the run itself.
    if (entry.type.startsWith("journal.control.") || entry.type === "run.interrupted") return;
    const ms = Date.parse(entry.occurred_at);
    if (!this.#hasRunnersTimes) this.firstMs = Math.min(this.firstMs, ms);
    if (this.#outcome === null || this.#outcome === "running") this.lastMs = Math.max(this.lastMs, ms);
  }

  /** Call it once for each step, when its outcome is known. */
  countOutcome({ kind, status, type }: Step): void {
    if (kind === "gap") this.counts.gaps++;
    if (kind === "call" && status === "denied") this.counts.refusals++;
    const mayFail = kind === "call" || kind === "entry" || type === "agent.error";
    if (mayFail && status === "error") this.counts.failures++;
  }

  async overview(estimateUsd?: Pricer): Promise<RunOverview> {
    const usage = this.#usage.total();
    const hasTimes = this.lastMs >= this.firstMs;
    const files = this.changes.isWatched ? this.changes.compare().files : undefined;
    const changed = files?.filter(({ change }) => change !== "restored");
    const overview = {
      seq: this.seq,
      agent: this.#agent ?? null,
      folder: this.folder,
      command: this.#command,
      prompt: this.prompt,
      outcome: this.#outcome,
      started_at: hasTimes ? new Date(this.firstMs).toISOString() : null,
      duration_ms: hasTimes ? this.lastMs - this.firstMs : null,
      ...this.counts,
      files_changed: changed?.reduce((total, file) => total + (file.files ?? 1), 0) ?? null,
      models: [...usage.byModel.keys()].filter(Boolean).slice(0, 20).map(oneLine),
      tokens: usage.byModel.size > 0 ? sumOf([...usage.byModel.values()]) : null,
    };
    const needsEstimate = usage.statedUsd === undefined && usage.byModel.size > 0;
    const usd = needsEstimate ? await estimateUsd?.(usage, this.firstMs) : usage.statedUsd;
    return { ...overview, cost: usd === undefined ? null : { usd, is_estimate: needsEstimate } };
  }

  #addRunEntry(entry: RunEntry, { event }: AgentEntry): void {
    const summary = objectAt(event);
    if (entry.type === "run.started") {
      this.#outcome = "running";
      this.#command = oneLine(textAt(summary.command) ?? "");
      this.folder = textAt(summary.cwd) ?? this.folder;
      this.isConfined = typeof summary.confined === "boolean" ? summary.confined : null;
      this.isTraced = summary.traced === true;
      this.git = gitStateOf(objectAt(objectAt(summary.folder).git));
      this.firstMs = Date.parse(entry.occurred_at);
      this.#hasRunnersTimes = true;
    } else if (entry.type === "run.interrupted") {
      this.#outcome = "interrupted";
    } else if (entry.type === "run.completed") {
      this.#outcome = entry.status === "ok" || entry.status === "incomplete" ? entry.status : "error";
      this.lastMs = Date.parse(entry.occurred_at);
    }
  }
}

function gitStateOf({ commit, branch, dirty }: ReturnType<typeof objectAt>): GitState | null {
  if (commit === undefined) return null;
  return {
    commit: textAt(commit) ?? null,
    branch: textAt(branch) ?? null,
    dirty: typeof dirty === "boolean" ? dirty : null,
  };
}

function sumOf(all: Tokens[]): Tokens {
  const sum = (kind: keyof Tokens): number => all.reduce((total, tokens) => total + tokens[kind], 0);
  return { input: sum("input"), output: sum("output"), cache_read: sum("cache_read"), cache_write: sum("cache_write") };
}
