import type { AgentName } from "../../agents/formats.js";
import { isJsonObject, type JsonObject } from "../../core/json/json.js";
import type { RunEntry } from "../run-entry.js";
import type { AgentEntry, Content, EventReader } from "./agent-entry.js";
import { claudeReader } from "./claude-content.js";
import { codexExecReader, codexRolloutReader } from "./codex-content.js";
import { hasResult } from "./event-parts.js";
import { geminiChatReader, geminiStreamReader } from "./gemini-content.js";
import { hookReader } from "./hook-content.js";
import { mcpReader } from "./mcp-content.js";
import { mayBeOlder, withTodaysMeaning } from "./older-entries.js";
import { opencodeReader } from "./opencode-content.js";
import { otelReader } from "./otel-content.js";
import { plainCallOf, plainTextOf } from "./plain-content.js";

export type { AgentEntry, Content } from "./agent-entry.js";
export { gistOf } from "./gist.js";

const readers: readonly EventReader[] = [
  otelReader,
  hookReader,
  claudeReader,
  codexRolloutReader,
  codexExecReader,
  opencodeReader,
  geminiChatReader,
  geminiStreamReader,
  mcpReader,
];

/** Most entries of a run are of these types. */
const unreadTypes = new Set(["agent.echo", "agent.state", "agent.request", "agent.usage", "agent.hook"]);

/** It never throws, whatever the event holds. */
export function contentOf({ entry, event, nth }: AgentEntry): Content {
  if (unreadTypes.has(entry.type)) return {};
  const isAboutCall = entry.type.startsWith("tool.") || entry.type.startsWith("approval.");
  const reader = isJsonObject(event) ? readerOf(event) : undefined;
  const given = { entry, event: event as JsonObject, nth };
  if (isAboutCall) return withExitShown(entry, reader ? reader.callOf(given) : plainCallOf(entry, event));
  const text = reader ? reader.textOf(given) : plainTextOf(entry, event);
  if (!text) return {};
  return isJsonObject(event) && event.delta === true ? { text, isPiece: true } : { text };
}

/** The entry as today's mappings would type it. Version 0.1.0 gave fewer types and subjects. */
export function modernized({ entry, event, nth }: AgentEntry): RunEntry {
  if (!mayBeOlder(entry) || !isJsonObject(event)) return entry;
  const older = readerOf(event)?.older;
  return older ? withTodaysMeaning({ entry, event, nth }, older) : entry;
}

/**
 * Version 0.1.0 gave no entry to a reply that came in one event with calls. This is that reply's text, given the first
 * of those calls as it was stored.
 */
export function replyBesideCalls({ entry, event, nth }: AgentEntry): string | undefined {
  const isFirstCall = nth === 0 && entry.type === "tool.call.started" && mayBeOlder(entry);
  if (!isFirstCall || !isJsonObject(event) || readerOf(event) !== claudeReader) return undefined;
  return contentOf({ entry: { ...entry, type: "agent.message" }, event, nth }).text;
}

/** The agent whose event this is, for a journal that has no `agent` label. */
export function agentOf({ event }: AgentEntry): AgentName | undefined {
  return isJsonObject(event) ? readerOf(event)?.agentOf(event) : undefined;
}

function readerOf(event: JsonObject): EventReader | undefined {
  return readers.find((reader) => reader.recognizes(event));
}

/** The exit code is all that there is to say of a command that failed in silence. */
function withExitShown(entry: RunEntry, call: Content): Content {
  const isSilentFailure = hasResult(entry) && call.exitCode && !/\S/.test(call.output ?? "");
  return isSilentFailure ? { ...call, output: `Exit code ${call.exitCode}` } : call;
}
