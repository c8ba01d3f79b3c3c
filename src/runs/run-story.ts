import { numberAt, objectAt, textAt } from "../agents/event-members.js";
import { logType } from "../agents/log/log-levels.js";
import { isOtelRecord, otlpLabel } from "../agents/otel/otel-record.js";
import { recent } from "../core/recent.js";
import type { Entry } from "../core/schemas/entry.js";
import type { Journal } from "../core/schemas/journal.js";
import { bareWords } from "./attribute-processes.js";
import { type AgentEntry, type Content, contentOf, gistOf, modernized, replyBesideCalls } from "./content/content.js";
import { logStep } from "./log-step.js";
import { observedTypes } from "./observed-entries.js";
import { isObserved, type RunEntry, statusOf, subjectsOf } from "./run-entry.js";
import { RunTotals } from "./run-totals.js";
import type { Step, StepKind } from "./run-views.js";
import { callLine, gapLine, kindOf, observedLine, oneLine, plainLine, startOf } from "./step-text.js";
import type { StoryNode } from "./story-node.js";
import { measuredMs, statedMs, type Timing, timingOf } from "./timing.js";

const maxOpenSteps = 20_000;
/** How much of a command is compared. A program's is longer than its call's, since the agent wraps it. */
const comparedChars = { call: 200, program: 1500, task: 200 };
const messageKinds = new Set<StepKind>(["prompt", "reply", "reasoning", "brief"]);
const endsWithReply = new Set(["agent.turn.completed", "agent.subagent.ended"]);
const asReply = { type: "agent.message", status: null };
const labels: Partial<Record<StepKind, string>> = {
  prompt: "user",
  reply: "agent",
  reasoning: "thinking",
  brief: "task",
  commit: "commit",
  connection: "connect",
  gap: "gap",
};

export interface StoryOptions {
  /** `totals` skips all text. `rows` gives each step as it comes, and keeps none. */
  keeps: "totals" | "rows" | "steps";
  /** How much of a message a step holds. */
  maxTextChars: number;
}

/** Turns entries, in order, into steps and totals. */
export class RunStory {
  readonly totals: RunTotals;
  /** In the order of their first entries. */
  readonly nodes: StoryNode[] = [];
  /** A span is sent when it ends, and so after all that happened within it. */
  readonly isOutOfOrder: boolean;
  readonly #options: StoryOptions;
  /** Steps that have begun and not ended, by what their end will name them by. */
  readonly #open = recent<StoryNode>(maxOpenSteps);
  readonly #programs = new Map<unknown, StoryNode>();
  /** A program is recorded when it ends, and so often before its parent. */
  readonly #parentNumbers = new Map<StoryNode, unknown>();
  #lastMessage: StoryNode | undefined;
  #hasReplies = false;

  constructor(journal: Pick<Journal, "meta">, options: StoryOptions) {
    this.totals = new RunTotals(journal);
    this.isOutOfOrder = journal.meta[otlpLabel.key] === otlpLabel.value;
    this.#options = options;
  }

  /** Gives the step that the entry made or changed. */
  add(stored: AgentEntry & { entry: Entry }, hasRedactions: boolean): Step {
    const entry = modernized(stored);
    const given = entry === stored.entry ? stored : { ...stored, entry };
    this.totals.addEntry(given);
    const timing = timingOf(stored.entry);
    const content = this.#needsContent(kindOf(entry), entry.type) ? contentOf(given) : {};
    const kind = this.#isOnlyReply(entry, content) ? "reply" : kindOf(entry);
    const beside = kind === "call" && this.#options.keeps === "steps" ? replyBesideCalls(stored) : undefined;
    if (beside) this.#beginStep({ ...given, entry: { ...entry, ...asReply } }, "reply", { text: beside }, timing);
    if (entry.type === "tool.progress") this.#noteSubagent(given, content);
    const node =
      this.#endStep(given, kind, content, timing) ??
      this.#extendMessage(entry, kind, content) ??
      this.#beginStep(given, kind, content, timing);
    const { step } = node;
    if (hasRedactions || step.text.includes("[REDACTED]")) step.has_redactions = true;
    if (kind === "prompt" && content.text?.trim()) this.totals.prompt ??= oneLine(content.text);
    if (kind === "call") node.subagentId ??= content.subagentId;
    if (kind !== "minor" && !step.is_observed) this.#lastMessage = messageKinds.has(kind) ? node : undefined;
    if (step.status === "started") return step;
    if (content.output && step.status !== "ok" && step.status !== null) step.gist = gistOf(content.output) || undefined;
    if (content.exitCode) step.exit_code = content.exitCode;
    this.totals.countOutcome(step);
    return step;
  }

  /** Ties each program and connection so far to the program that it came from. */
  linkPrograms(): void {
    for (const [node, number] of this.#parentNumbers) {
      node.parent = this.#programs.get(number);
      if (node.parent) this.#parentNumbers.delete(node);
    }
  }

  #needsContent(kind: StepKind, type: string): boolean {
    if (this.#options.keeps === "totals") return kind === "prompt" && this.totals.prompt === null;
    if (kind === "minor") return type === "tool.progress" || endsWithReply.has(type);
    return messageKinds.has(kind) || kind === "call" || kind === "notice" || kind === "error" || kind === "entry";
  }

  /** Hooks tell of no reply but a turn's last, which comes with the turn's end. */
  #isOnlyReply({ type, status }: RunEntry, { text }: Content): boolean {
    this.#hasReplies ||= type === "agent.message";
    return !this.#hasReplies && endsWithReply.has(type) && status !== "error" && Boolean(text);
  }

  /** A call that leaves its subagent running in the background names it in its progress. */
  #noteSubagent(given: AgentEntry, { subagentId }: Content): void {
    const call = this.#open.get(keyOf(given, "call") ?? "");
    if (call) call.subagentId ??= subagentId;
  }

  #beginStep(given: AgentEntry, kind: StepKind, content: Content, start: Timing): StoryNode {
    const { entry } = given;
    const step: Step = {
      seq: entry.seq,
      kind,
      type: entry.type,
      at: entry.occurred_at,
      duration_ms: statedMs(given),
      status: statusOf(entry),
      is_observed: isObserved(entry),
      depth: 0,
      label: labels[kind] ?? entry.type,
      text: "",
    };
    const [agentId] = subjectsOf(entry, "agent");
    const isOpen = step.status === "started";
    const endMs = start.ms + (kind === "process" ? (step.duration_ms ?? 0) : 0);
    const node: StoryNode = { step, start, endMs: isOpen ? undefined : endMs, agentId };
    if (agentId !== undefined) step.depth = 1;
    if (kind === "call") this.totals.counts.calls++;
    const key = isOpen ? keyOf(given, kind) : undefined;
    if (key !== undefined) this.#open.set(key, node);
    if (this.#options.keeps !== "totals") this.#describe(node, given, content);
    if (this.#options.keeps === "steps") this.#keep(node, given);
    return node;
  }

  #describe(node: StoryNode, { entry, event }: AgentEntry, content: Content): void {
    const { step } = node;
    const { kind } = step;
    const summary = objectAt(event);
    if (messageKinds.has(kind)) {
      this.#addText(step, content.text ?? textAt(summary.preview) ?? "");
      if (kind === "brief") node.words = startOf(step.text.trim(), comparedChars.task);
    } else if (kind === "call") {
      this.#describeCall(node, entry, content);
    } else if (kind === "gap") {
      step.text = gapLine(summary);
    } else if (entry.type === logType) {
      Object.assign(step, logStep(entry, event));
    } else if (kind === "notice" || kind === "error" || kind === "entry") {
      const isAgents = kind !== "entry" || entry.type === "ingest.unparsed" || isOtelRecord(summary);
      step.text = isAgents ? oneLine(content.text ?? "") : plainLine(entry, event);
    } else if (kind !== "minor") {
      step.text = observedLine(entry, summary);
      if (kind === "process") step.label = subjectsOf(entry, "program")[0] ?? "program";
      if (kind === "change") step.label = textAt(summary.change) ?? "changed";
    }
  }

  #describeCall(node: StoryNode, entry: RunEntry, { input }: Content): void {
    const { step } = node;
    const [command] = subjectsOf(entry, "command");
    const task = objectAt(input).prompt ?? objectAt(input).message;
    step.label = oneLine(subjectsOf(entry, "tool")[0] ?? "") || "tool";
    step.action = subjectsOf(entry, "action")[0] ?? "other";
    step.text = callLine(entry, input, this.totals.folder);
    if (step.action === "agent") node.callId = entry.correlation_id;
    if (step.action === "agent") node.words = startOf(textAt(task)?.trim() ?? "", comparedChars.task);
    else if (command?.trim() && this.totals.isTraced) node.words = bareWords(command, comparedChars.call);
  }

  #keep(node: StoryNode, { event }: AgentEntry): void {
    this.nodes.push(node);
    const summary = objectAt(event);
    if (node.step.kind === "connection") this.#parentNumbers.set(node, summary.process);
    if (node.step.kind !== "process") return;
    node.words = bareWords(textAt(summary.command) ?? "", comparedChars.program);
    this.#programs.set(summary.process, node);
    // A parent starts before its child, so no circle can form.
    if ((numberAt(summary.parent) ?? Number.NaN) < (numberAt(summary.process) ?? 0))
      this.#parentNumbers.set(node, summary.parent);
  }

  #endStep(given: AgentEntry, kind: StepKind, content: Content, end: Timing): StoryNode | undefined {
    const { entry } = given;
    const isStart = entry.type === "tool.call.started" || entry.status === "started";
    // A plain entry with no status, such as a note on the way, is no end.
    const mayEnd = kind !== "entry" || entry.status !== null || entry.type.endsWith(".completed");
    const key = isStart || !mayEnd ? undefined : keyOf(given, kind);
    const node = key === undefined ? undefined : this.#open.get(key);
    if (!node) return undefined;
    this.#open.delete(key as string);
    const { step } = node;
    addLaterEntry(node, entry.seq);
    step.status = statusOf(entry);
    step.duration_ms = statedMs(given) ?? measuredMs(node.start, end);
    node.endMs = Math.max(node.start.ms, kind === "process" ? node.start.ms + (step.duration_ms ?? 0) : end.ms);
    // Some agents tell a call's input only with its end.
    if (kind === "call" && step.text === "" && this.#options.keeps !== "totals")
      this.#describeCall(node, entry, content);
    return node;
  }

  #extendMessage(entry: RunEntry, kind: StepKind, { isPiece, text = "" }: Content): StoryNode | undefined {
    const node = this.#lastMessage;
    if (!isPiece || node?.step.kind !== kind || this.#options.keeps === "rows") return undefined;
    addLaterEntry(node, entry.seq);
    this.#addText(node.step, text);
    return node;
  }

  #addText(step: Step, text: string): void {
    if (step.is_cut) return;
    const whole = step.text + text;
    step.text = startOf(whole, this.#options.maxTextChars);
    if (step.text.length < whole.length) step.is_cut = true;
  }
}

function addLaterEntry(node: StoryNode, seq: number): void {
  node.step.end_seq = seq;
  node.laterSeqs ??= [];
  node.laterSeqs.push(seq);
}

/** What a start and its end share. What someone reported never ends what the runner observed. */
function keyOf({ entry, event }: AgentEntry, kind: StepKind): string | undefined {
  if (kind === "process") return `${observedTypes.process} ${JSON.stringify(objectAt(event).process)}`;
  if ((kind !== "call" && kind !== "entry") || entry.correlation_id === null) return undefined;
  return `${kind} ${isObserved(entry)} ${subjectsOf(entry, "agent")} ${entry.correlation_id}`;
}
