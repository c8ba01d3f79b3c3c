// Gemini CLI's own events, which it sends as log records.
import { listAt, lookUp, objectAt, textAt } from "../event-members.js";
import {
  agentError,
  compacted,
  echo,
  type Fact,
  hookRan,
  modelSubjects,
  modelTraffic,
  type Outcome,
  outcomeOfExit,
  reply,
  sessionStarted,
  state,
  subagentEnded,
  subagentStarted,
  usage,
  userCommand,
  userMessage,
} from "../facts.js";
import { actionOf, outcomeOfError } from "../gemini/gemini-tools.js";
import { structureOf } from "./gen-ai-calls.js";
import { flagIn, type Meaning, numberIn, type OtelRecord, type Telling, wholeCall } from "./otel-record.js";

const plainEvents: Record<string, Fact> = {
  config: sessionStarted,
  api_request: modelTraffic,
  chat_compression: compacted,
  hook_call: hookRan,
  "agent.start": subagentStarted,
  "agent.finish": subagentEnded,
};

export function geminiMeaning(record: OtelRecord): Meaning {
  const meaning = eventMeaning(record);
  // A subagent's prompts are named by its id and a number. The main agent's have several # between the two.
  const agentId = record.text("agent_id") ?? /^([^#]+)#\d+$/.exec(record.text("prompt_id") ?? "")?.[1];
  return { ...meaning, tellings: meaning.tellings.map((telling) => ({ ...telling, agentId })) };
}

function eventMeaning(record: OtelRecord): Meaning {
  // It sends each request and reply a second time, in the form of the GenAI conventions.
  if (record.name.startsWith("gen_ai.")) return { tellings: [echo] };
  const name = record.name.replace(/^gemini_cli\./, "");
  if (name === "user_prompt") return { tellings: [{ ...userMessage, text: record.text("prompt") }] };
  if (name === "slash_command") return { tellings: [{ ...userCommand, text: `/${record.text("command") ?? ""}` }] };
  if (name === "api_error") return { tellings: [{ ...agentError, text: record.errorText }] };
  if (name === "tool_call") return { tellings: callOf(record) };
  return name === "api_response" ? responseOf(record) : { tellings: [lookUp(plainEvents, name) ?? state] };
}

function responseOf(record: OtelRecord): Meaning {
  const { attributes } = record;
  const model = record.text("model");
  // The client also asks the model things of its own, such as which model to use.
  const text = record.text("role")?.startsWith("utility") ? undefined : replyText(record);
  const counted = { ...usage, subjects: modelSubjects(model) };
  return {
    tellings: text === undefined ? [counted] : [{ ...reply(model), text }, counted],
    usage: {
      model,
      input: attributes.input_token_count,
      isInputWhole: true,
      outputs: [attributes.output_token_count, attributes.thoughts_token_count],
      cacheRead: attributes.cached_content_token_count,
    },
  };
}

/** The response is a list of the pieces that were streamed. */
function replyText({ attributes: { response_text: response = null } }: OtelRecord): string | undefined {
  const pieces = Array.isArray(response) ? response : [response];
  const candidates = pieces.map((piece) => objectAt(listAt(objectAt(piece).candidates)[0]));
  const parts = candidates.flatMap(({ content }) => listAt(objectAt(content).parts).map(objectAt));
  return textAt(parts.map((part) => (part.thought ? "" : (textAt(part.text) ?? ""))).join(""));
}

function callOf(record: OtelRecord): Telling[] {
  const name = record.text("function_name");
  const metadata = structureOf(record.attributes.metadata) ?? {};
  const exitCode = numberIn(metadata.exitCode);
  return wholeCall(record, {
    id: undefined,
    name,
    action: record.text("tool_type") === "mcp" ? "mcp" : actionOf(name),
    outcome: metadata.isError === true ? "error" : outcomeOf(record, name, exitCode),
    input: record.attributes.function_args,
    output: record.errorText,
    exitCode,
    subagentId: textAt(metadata.agentId),
  });
}

function outcomeOf(record: OtelRecord, name: string | undefined, exitCode: number | undefined): Outcome {
  if (record.text("decision") === "reject" || record.text("error_type") === "policy_violation") return "denied";
  const success = flagIn(record.attributes.success);
  if (success === false) return outcomeOfError(name, record.errorText ?? "");
  // Gemini says "success" also of a command that failed, and of a subagent that gave up.
  if (actionOf(name) === "shell" || actionOf(name) === "agent") return outcomeOfExit(exitCode);
  return success ? "ok" : undefined;
}
