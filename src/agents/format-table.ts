import type { JsonObject } from "../core/json/json.js";
import { claudeFormats } from "./claude/claude-formats.js";
import { codexFormats } from "./codex/codex-formats.js";
import { textAt } from "./event-members.js";
import type { FormatDefinition } from "./format-definition.js";
import { type Format, formats } from "./formats.js";
import { geminiFormats } from "./gemini/gemini-formats.js";
import { logFormat } from "./log/log-format.js";
import { mcpFormat } from "./mcp/mcp-format.js";
import { opencodeFormats } from "./opencode/opencode-formats.js";

const definitions: Record<Format, FormatDefinition> = {
  ...claudeFormats,
  ...codexFormats,
  ...geminiFormats,
  ...opencodeFormats,
  mcp: mcpFormat,
  log: logFormat,
};

export const formatTable = Object.fromEntries(
  formats.map((format) => [format, namingSessions(definitions[format])]),
) as Record<Format, FormatDefinition>;

/** Gives each fact the id of its session. An output may name that only in its first event. */
function namingSessions(definition: FormatDefinition): FormatDefinition {
  const newMapping: FormatDefinition["newMapping"] = (context) => {
    const mapping = definition.newMapping(context);
    let sessionId: string | undefined;
    return (event) => {
      sessionId = textAt(event.session_id ?? event.sessionID ?? event.thread_id) ?? sessionId;
      return sessionId === undefined ? mapping(event) : mapping(event).map((fact) => ({ ...fact, sessionId }));
    };
  };
  return { ...definition, newMapping };
}

/** The format that an event plainly belongs to, if there is one. */
export function likelyFormat(event: JsonObject): Format | undefined {
  return formats.find((format) => formatTable[format].recognizes(event));
}
