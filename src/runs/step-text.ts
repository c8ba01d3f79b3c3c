// What kind of step an entry is, and the line that stands for it.
import { lookUp, numberAt, objectAt, textAt } from "../agents/event-members.js";
import { isJsonObject, type Json, type JsonObject } from "../core/json/json.js";
import { observedTypes } from "./observed-entries.js";
import { isObserved, type RunEntry, subjectsOf } from "./run-entry.js";
import type { StepKind } from "./run-views.js";
import { counted } from "./wording.js";

const maxLineChars = 300;

/** Anyone can write these types, so they count only from a runner. */
const observedKinds: Record<string, StepKind> = {
  "run.started": "run",
  "run.completed": "run",
  "run.interrupted": "run",
  "run.process.killed": "run",
  "run.process.cut_off": "run",
  "mcp.server.killed": "run",
  [observedTypes.write]: "change",
  [observedTypes.delete]: "change",
  [observedTypes.unwatched]: "run",
  [observedTypes.commit]: "commit",
  [observedTypes.process]: "process",
  [observedTypes.processEnd]: "process",
  [observedTypes.connection]: "connection",
};

const kinds: Record<string, StepKind> = {
  "user.message": "prompt",
  "user.command": "notice",
  "agent.message": "reply",
  "agent.reasoning": "reasoning",
  "agent.brief": "brief",
  "agent.notice": "notice",
  "agent.compacted": "notice",
  "agent.error": "error",
  "agent.event": "minor",
  "tool.call.started": "call",
  "tool.call.completed": "call",
  "tool.call.failed": "call",
  "tool.progress": "minor",
  "approval.requested": "minor",
  "approval.granted": "minor",
  "record.gap": "gap",
};
const bookkeeping =
  /^(?:journal\.control\.|agent\.(?:session\.|turn\.|subagent\.|(?:context|usage|state|request|hook|echo)$))/;

export function kindOf(entry: RunEntry): StepKind {
  const { type, status } = entry;
  const known = (isObserved(entry) ? lookUp(observedKinds, type) : undefined) ?? lookUp(kinds, type);
  if (known) return known;
  // A turn that failed may be all that tells of an error, or of an interruption.
  if (type === "agent.turn.failed") return status === "error" ? "error" : "notice";
  return bookkeeping.test(type) ? "minor" : "entry";
}

/** What a call was about: its command, its files or its address, or else its most telling argument. */
export function callLine(entry: RunEntry, input: Json | undefined, folder: string | null): string {
  const files = subjectsOf(entry, "file").map((path) => withinFolder(path, folder));
  const given = objectAt(input);
  const sought = textAt(given.pattern) ?? textAt(given.query) ?? textAt(given.description);
  const [command] = subjectsOf(entry, "command");
  const [url] = subjectsOf(entry, "url");
  const named = [sought, url, files.join(", ")].filter(Boolean).join("  ");
  return oneLine(command ?? (named || membersLine(input ?? null)));
}

/** For the runner's own entries. */
export function observedLine(entry: RunEntry, summary: JsonObject): string {
  const { type } = entry;
  if (type === "run.completed") return `exit code ${plain(summary.exit_code)}`;
  if (type === "run.interrupted") return "the runner was killed, so the end of the run is not recorded";
  if (type === observedTypes.unwatched) return counted(numberAt(summary.count) ?? 0, "folder");
  if (type === observedTypes.connection) return subjectsOf(entry, "address")[0] ?? plain(summary.address);
  if (type === observedTypes.commit)
    return oneLine(`${plain(summary.commit).slice(0, 8)} ${plain(summary.message).split("\n")[0]}`);
  if (type === observedTypes.write || type === observedTypes.delete)
    return oneLine(`${plain(summary.path)}${summary.files ? "/" : ""}`);
  return oneLine(textAt(summary.command) ?? subjectsOf(entry, "command")[0] ?? membersLine(summary));
}

export function gapLine(summary: JsonObject): string {
  return oneLine([summary.source, summary.detail].map(plain).filter(Boolean).join(": "));
}

/** For an entry that we know nothing about. */
export function plainLine(entry: RunEntry, summary: Json): string {
  const given = objectAt(summary);
  const said = textAt(summary) ?? textAt(given.message) ?? textAt(given.msg) ?? textAt(given.text);
  const subjects = entry.subjects.slice(0, 8).join(" ");
  // A status that was not a valid one, such as 404, may be all that tells of a failure.
  const status = said !== undefined && given.status !== undefined ? membersLine({ status: given.status }) : "";
  return oneLine([said ?? membersLine(summary), status, subjects].filter(Boolean).join("  "));
}

export function membersLine(value: Json): string {
  if (!isJsonObject(value)) return plain(value);
  const members = Object.entries(value).slice(0, 12);
  return members.map(([key, member]) => `${key}=${plain(member).slice(0, maxLineChars)}`).join(" ");
}

function plain(value: Json | undefined): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

function withinFolder(path: string, folder: string | null): string {
  return folder !== null && path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path;
}

/** Line breaks show as a mark, so that a second command cannot pass for an argument of the first. */
export function oneLine(text: string): string {
  return startOf(
    text
      .trim()
      .slice(0, 2 * maxLineChars)
      .replace(/\s*\n\s*/g, " ⏎ "),
    maxLineChars,
    "…",
  );
}

/** A copy, since a slice would keep the whole text in memory. */
export function startOf(text: string, maxChars: number, mark = ""): string {
  if (text.length <= maxChars) return text;
  return JSON.parse(JSON.stringify(text.slice(0, maxChars).replace(/[\ud800-\udbff]$/, "") + mark));
}
