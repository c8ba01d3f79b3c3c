// What `journal show` and the viewer are given. All of it is derived from entries, and every text in it is hostile.
import type { ArtifactRef } from "../core/schemas/entry.js";
import type { Label } from "../core/schemas/journal.js";
import type { Run, RunOverview } from "../core/schemas/runs.js";
import type { GitState } from "./observed-entries.js";
import type { FileChange, IdleEdit } from "./run-changes.js";

export type StepKind =
  /** The start, end or interruption of the run, or a process that its end killed. */
  | "run"
  | "prompt"
  | "reply"
  | "reasoning"
  /** A tool call, from its start to its end. */
  | "call"
  /** The task that a subagent was given. */
  | "brief"
  /** What the agent's client told the user, a command to that client, or a question about a call. */
  | "notice"
  | "error"
  | "gap"
  | "change"
  | "commit"
  | "process"
  | "connection"
  /** An agent's bookkeeping, an echo, or a change of labels. Only the view "all" has these. */
  | "minor"
  /** Any other entry, such as all of a journal that no agent wrote. */
  | "entry";

/** One row of a run. */
export interface Step {
  /** Its first entry, by which it is addressed. */
  seq: number;
  /** Its last entry, if it has several. */
  end_seq?: number | undefined;
  kind: StepKind;
  /** That of its first entry. */
  type: string;
  at: string;
  /** Only if both ends have real times. */
  duration_ms?: number | undefined;
  /** How it ended. `started` is a call or process that has no end so far. */
  status: string | null;
  /** Whether the runner saw it. If not, it is someone's own report. */
  is_observed: boolean;
  /** 1 for what a subagent did, 2 for that one's subagent, and so on. */
  depth: number;
  /** A short name: the tool, the program, or else the entry's type. */
  label: string;
  /** For a call: read, edit, shell, search, fetch, agent, mcp or other. */
  action?: string | undefined;
  /** For a prompt, reply, reasoning or brief, its text. For the others, one line: a command, a path, a message. */
  text: string;
  /** Whether `text` is only the start of what `readStep` gives. */
  is_cut?: boolean | undefined;
  /** For a failure, the line of its output that says most. */
  gist?: string | undefined;
  /** For a call whose command failed, if the agent tells it. */
  exit_code?: number | undefined;
  has_redactions?: boolean | undefined;
  /** For a process or connection, the seq of the call under which it happened. */
  call_seq?: number | undefined;
}

/**
 * `story` is the conversation with its calls, and each subagent's steps follow the call that started it. `problems` has
 * what failed, was refused or is missing. `processes` has programs, as a tree by `depth`, and their connections. `all` has
 * every step, in the order of the journal.
 */
export const viewNames = ["story", "problems", "processes", "all"] as const;
export type ViewName = (typeof viewNames)[number];

/** A stretch of time. Idle time between prompts is in it like any other. */
export interface TimeSlice {
  from_ms: number;
  until_ms: number;
  /** The share of it, from 0 to 1, in which a call was running. */
  in_calls: number;
  /** The action whose calls took most of it. */
  action: string | null;
  prompts: number;
  problems: number;
  /** The step to go to: its first problem, or else one that was under way. Null if nothing happened in it. */
  seq: number | null;
}

export interface RunReport extends Omit<Run, "overview" | "cursor"> {
  labels: Label[];
  head_seq: number;
  /** `overview.seq` says how far the journal has been read. Until it is `head_seq`, everything here is about its start. */
  overview: RunOverview;
  /** Set if reading stopped at an entry that does not match its hash or its links. */
  damage: string | null;
  is_confined: boolean | null;
  /** Whether any entry waited in a spool before it entered the chain. */
  is_spooled: boolean;
  is_traced: boolean;
  git: GitState | null;
  /** Null if the folder was not watched. */
  changes: {
    files: FileChange[];
    idle_edits: IdleEdit[];
    /** Whether there is an agent, so that `is_accounted` means something. */
    has_agent: boolean;
    /** Why there may be more changes than these. */
    doubt: string | null;
  } | null;
  step_counts: Record<ViewName, number>;
  time_slices: TimeSlice[];
}

export interface StepQuery {
  view: ViewName;
  /** The place in the view, from 0. */
  from?: number | undefined;
  /** In place of `from`: begin at the step that holds this entry, or else at the nearest one. */
  seq?: number | undefined;
  limit: number;
}

export interface StepPage {
  from: number;
  total: number;
  steps: Step[];
}

/** All of one step. */
export interface StepDetail {
  step: Step;
  /** The whole text of a message, notice or error. */
  text?: string | undefined;
  /** A call's arguments, or the summary of an entry that no agent wrote. It is JSON text, with its numbers as they were. */
  input?: string | undefined;
  output?: string | undefined;
  /** Whether any of the three was too long to give whole. The entry's artifacts have the rest. */
  is_cut: boolean;
  /** The programs and connections that were observed under a call, at most 200. */
  observed: Step[];
  /** Its entries, as they are stored. */
  entries: { seq: number; line: string; artifacts: ArtifactRef[] }[];
}
