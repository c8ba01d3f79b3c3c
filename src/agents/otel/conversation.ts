import type { Json, JsonObject } from "../../core/json/json.js";
import { JsonNumber } from "../../core/json/json.js";
import { objectAt, textAt } from "../event-members.js";
import type { OtelRecord } from "./otel-record.js";

const standardNames = ["gen_ai.conversation.id", "session.id", "conversation.id"];
/** What apps call it in the metadata that they give the Vercel AI SDK. */
const vercelNames = ["conversation", "session", "thread", "chat"]
  .flatMap((word) => [`${word}Id`, `${word}_id`, `${word}.id`])
  .concat("gen_ai.conversation.id")
  .map((name) => `ai.telemetry.metadata.${name}`);
const frameworkNames = [
  "langfuse.session.id",
  "langsmith.metadata.thread_id",
  "langsmith.metadata.session_id",
  "traceloop.association.properties.session_id",
  "traceloop.association.properties.thread_id",
];
const usualNames = [...standardNames, ...vercelNames, ...frameworkNames];
/** Claude Code gives each subagent a `gen_ai.conversation.id` of its own. */
const claudeNames = ["session.id", ...standardNames];
const codexNames = [...standardNames, "thread_id"];

/** The id of the conversation that a record names: itself, in its span's events, or in its resource. */
export function conversationOf(record: OtelRecord): string | undefined {
  const names = record.agent === "claude" ? claudeNames : record.agent === "codex" ? codexNames : usualNames;
  const own = idAmong(record.attributes, names);
  if (own !== undefined) return own;
  const others = [...record.events.map((event) => objectAt(event.attributes)), record.resource];
  const holder = others.find((attributes) => idAmong(attributes, standardNames) !== undefined);
  return holder && idAmong(holder, standardNames);
}

function idAmong(attributes: JsonObject, names: readonly string[]): string | undefined {
  for (const name of names) {
    const id = idAt(attributes[name]);
    if (id !== undefined) return id;
  }
  return undefined;
}

function idAt(value: Json | undefined): string | undefined {
  return typeof value === "number" || value instanceof JsonNumber ? String(value) : textAt(value);
}
