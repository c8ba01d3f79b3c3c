// Claude Code's own events, which it sends as log records.
import { actionOf, outcomeOfErrorText } from "../claude/claude-tools.js";
import { lookUp, textAt } from "../event-members.js";
import {
  agentError,
  brief,
  compacted,
  type Fact,
  hookRan,
  modelSubjects,
  notice,
  type Outcome,
  reply,
  state,
  subagentEnded,
  usage,
  userCommand,
  userMessage,
} from "../facts.js";
import { structureOf } from "./gen-ai-calls.js";
import { flagIn, type Meaning, type OtelRecord, type Telling, wholeCall } from "./otel-record.js";

const plainEvents: Record<string, Fact> = {
  subagent_completed: subagentEnded,
  compaction: compacted,
  hook_execution_start: hookRan,
  hook_execution_complete: hookRan,
};
/** Claude Code calls it a success when one of these exits with 1, and does not send the code. */
const mayExitBadly = /(?:^|[\s|;&(/])(?:[ef]?grep|rg|find|diff|cmp|test|\[)(?:\s|$)/;

export function claudeMeaning(record: OtelRecord): Meaning {
  const meaning = eventMeaning(record);
  const agentId = record.text("agent_id");
  return { ...meaning, tellings: meaning.tellings.map((telling) => ({ ...telling, agentId })) };
}

function eventMeaning(record: OtelRecord): Meaning {
  const { attributes } = record;
  const name = (record.name || (textAt(record.summary.body) ?? "")).replace(/^claude_code\./, "");
  const model = record.text("model");
  if (name === "user_prompt") return { tellings: [promptOf(record)] };
  if (name === "assistant_response") return { tellings: [{ ...reply(model), text: record.text("response") }] };
  if (name === "api_error") return { tellings: [{ ...agentError, text: record.text("error") }] };
  if (name === "tool_result") return { tellings: callOf(record), voice: "model" };
  // A call that was refused has no result.
  if (name === "tool_decision" && attributes.decision === "reject") return { tellings: callOf(record), voice: "event" };
  if (name !== "api_request") return { tellings: [lookUp(plainEvents, name) ?? state] };
  const { input_tokens: input, cache_read_tokens: cacheRead, cache_creation_tokens: cacheWrite } = attributes;
  const outputs = [attributes.output_tokens];
  return {
    tellings: [{ ...usage, subjects: modelSubjects(model) }],
    usage: { model, input, isInputWhole: false, outputs, cacheRead, cacheWrite, usd: attributes.cost_usd },
  };
}

function promptOf(record: OtelRecord): Telling {
  const text = record.text("prompt");
  if (record.text("agent_id")) return { ...brief, text };
  if (record.text("command_name")) return { ...userCommand, text };
  const isClients = /^<(?:task-notification|system-reminder|teammate-message|local-command-\w+)\b/.test(text ?? "");
  return { ...(isClients ? notice : userMessage), text };
}

function callOf(record: OtelRecord): Telling[] {
  const id = record.text("tool_use_id");
  const name = record.text("tool_name");
  const parameters = structureOf(record.attributes.tool_parameters);
  const given = structureOf(record.attributes.tool_input) ?? parameters;
  // Long values in the input are cut short, but the parameters have the whole command.
  const command = textAt(parameters?.full_command);
  const input = command === undefined ? given : { ...given, command };
  const action = name === "mcp_tool" ? "mcp" : actionOf(name);
  const isSure = action === "shell" ? tellsExit(textAt(input?.command)) : action !== "fetch";
  const outcome = outcomeOf(record, isSure && input?.run_in_background !== true);
  return wholeCall(record, { id, name, action, outcome, input, output: record.text("error"), saying: id });
}

function tellsExit(command: string | undefined): boolean {
  return command !== undefined && !mayExitBadly.test(command);
}

/** `isSure` is whether a success means that the call worked. A fetch succeeds with any HTTP status. */
function outcomeOf(record: OtelRecord, isSure: boolean): Outcome {
  if (record.text("decision", "decision_type") === "reject")
    return record.text("source", "decision_source") === "user_abort" ? "cancelled" : "denied";
  const success = flagIn(record.attributes.success);
  if (success !== false) return success && isSure ? "ok" : undefined;
  return record.text("error_type") === "AbortError" ? "cancelled" : outcomeOfErrorText(record.text("error") ?? "");
}
