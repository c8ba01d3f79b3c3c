// Codex's own events, which it sends as log records.
import { actionOf } from "../codex/codex-actions.js";
import { readToolOutput } from "../codex/tool-output.js";
import { textAt } from "../event-members.js";
import { agentError, modelSubjects, modelTraffic, sessionStarted, state, usage, userMessage } from "../facts.js";
import { structureOf } from "./gen-ai-calls.js";
import { flagIn, type Meaning, numberIn, type OtelRecord, type Telling, wholeCall } from "./otel-record.js";

const traffic = /^codex\.(?:api_request|sse_event|websocket_\w+)$/;

export function codexMeaning(record: OtelRecord): Meaning {
  const { name, attributes } = record;
  if (name === "codex.conversation_starts") return { tellings: [sessionStarted] };
  if (name === "codex.user_prompt") return { tellings: [{ ...userMessage, text: record.text("prompt") }] };
  if (name === "codex.tool_result") return { tellings: callOf(record) };
  if (name === "codex.tool_decision") return { tellings: [decisionOf(record)] };
  if (!traffic.test(name)) return { tellings: [state] };
  const error = record.text("error.message");
  if (error !== undefined) return { tellings: [{ ...agentError, text: error }] };
  const { input_token_count: input, cached_token_count: cacheRead, cache_write_token_count: cacheWrite } = attributes;
  if (input === undefined) return { tellings: [modelTraffic] };
  const model = record.text("model");
  return {
    tellings: [{ ...usage, subjects: modelSubjects(model) }],
    usage: { model, input, isInputWhole: true, outputs: [attributes.output_token_count], cacheRead, cacheWrite },
  };
}

/** A subagent has a conversation of its own, and only the call that started it shows that it is no person's. */
export function spawnedConversationOf(record: OtelRecord): string | undefined {
  if (record.name !== "codex.tool_result" || !record.text("tool_name")?.endsWith("spawn_agent")) return undefined;
  return textAt(structureOf(record.attributes.output)?.agent_id);
}

function decisionOf(record: OtelRecord): Telling {
  const correlationId = record.text("call_id");
  if (!/^(?:denied|abort)/i.test(record.text("decision") ?? "")) return { ...state, correlationId };
  return { type: "approval.denied", status: "denied", correlationId, text: record.text("tool_name") };
}

function callOf(record: OtelRecord): Telling[] {
  const { attributes } = record;
  const name = record.text("tool_name");
  const action = record.text("mcp_server") ? "mcp" : actionOf(name);
  const output = record.text("output");
  const success = flagIn(attributes.success);
  const stated = readToolOutput(output).outcome;
  // Codex calls every command that started a success, so only its output tells how that ended.
  const byFlag = success && action !== "shell" ? "ok" : undefined;
  const failure = stated === "ok" ? "error" : (stated ?? "error");
  const exitCode = /^(?:Exit code:|Process exited with code) (-?\d+)$/m.exec(
    output?.split(/^Output:/m, 1)[0] ?? "",
  )?.[1];
  return wholeCall(record, {
    id: record.text("call_id"),
    name,
    action,
    outcome: success === false ? failure : (stated ?? byFlag),
    input: structureOf(attributes.arguments) ?? attributes.arguments,
    output: exitCode === undefined ? output : output?.replace(/^[\s\S]*?^Output:\n/m, ""),
    exitCode: numberIn(exitCode),
  });
}
