import type { JsonObject } from "../core/json/json.js";
import { type Cutter, EventCutter } from "./event-cutter.js";
import type { Fact } from "./facts.js";
import { type UnparsedPart, unparsedEntry } from "./unparsed-text.js";

/** What is known of a stream of events besides the events. A mapping may update it as it learns more. */
export interface StreamContext {
  /** The folder that relative paths start from. An event's own top-level `cwd` is put here before it is mapped. */
  cwd?: string | undefined;
  /** The subagent whose stream this is. */
  agentId?: string | undefined;
  /** The same object for all the streams of one session, so that a mapping can keep state across them in a WeakMap. */
  readonly session: object;
}

/** Gives at least one fact for each event, and never throws. It may remember earlier events, within a bound. */
export type Mapping = (event: JsonObject) => Fact[];

export interface FormatDefinition {
  /** Where the events come from: the agent's own session files, its hooks or its output, or else any program's log. */
  origin: "session" | "hook" | "stream" | "log";
  /** Whether the format has the user's prompts. */
  hasPrompts: boolean;
  newMapping(context: StreamContext): Mapping;
  /** True only for an event that is plainly of this format. It is how a wrong format, or a file's format, is told. */
  recognizes(event: JsonObject): boolean;
  /** The event's own time. By default it is its `timestamp`. */
  timeOf?(event: JsonObject): number | undefined;
  /** The events within a document that holds a whole session, or undefined for an ordinary event. */
  splitDocument?(document: JsonObject): JsonObject[] | undefined;
  /** Whether a line may hold an array of events. */
  takesArrays?: true;
  /** For a format that is not cut at the ends of JSON objects. */
  newCutter?(): Cutter;
  /** The entry for what is no event. By default it is `ingest.unparsed`. */
  entryOfText?(part: UnparsedPart): { type: string; text: string };
}

export function cutterFor(definition: FormatDefinition): Cutter {
  return definition.newCutter?.() ?? new EventCutter(definition.takesArrays === true);
}

export function textEntry(definition: FormatDefinition, part: UnparsedPart): { type: string; text: string } {
  return (definition.entryOfText ?? unparsedEntry)(part);
}
