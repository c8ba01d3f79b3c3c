// Requests to a model, and the spans of agents around them.
import {
  agentError,
  context,
  modelSubjects,
  modelTraffic,
  reasoning,
  reply,
  turnEnded,
  usage,
  userMessage,
} from "../facts.js";
import { choiceEvent, messageEvent, promptOf, reasoningOf, replyOf } from "./gen-ai-messages.js";
import type { Meaning, OtelRecord, StatedUsage, Telling, Voice } from "./otel-record.js";
import { unrunCallsOf } from "./unrun-calls.js";

const outerOperations = new Set(["invoke_agent", "invoke_workflow"]);
const vercelOuter = /^ai\.(?:generate|stream)(?:Text|Object)$/;
const vercelRequest = /^ai\.\w+\.do(?:Generate|Stream|Embed)$/;
const modelNames = [
  "gen_ai.response.model",
  "ai.response.model",
  "gen_ai.request.model",
  "ai.model.id",
  "llm.model_name",
];

/** Undefined for a record that is about no model. */
export function modelMeaning(record: OtelRecord): Meaning | undefined {
  const voice = voiceOf(record);
  if (!voice) return undefined;
  const model = record.text(...modelNames);
  const stated = usageOf(record);
  const { endMs, outcome } = record;
  const tellings: Telling[] = [
    ...unrunCallsOf(record),
    ...said(userMessage, promptOf(record), record.startMs),
    ...said(reasoning, reasoningOf(record), endMs),
    ...said(reply(model), replyOf(record), endMs),
  ];
  if (stated) tellings.push({ ...usage, subjects: modelSubjects(model), timeMs: endMs });
  const text = outcome === "error" ? record.errorText : undefined;
  if (voice === "outer") tellings.push({ ...turnEnded(outcome), text, timeMs: endMs });
  else if (outcome === "error") tellings.push({ ...agentError, text, timeMs: endMs });
  if (tellings.length === 0)
    tellings.push(voice === "history" ? context : { ...modelTraffic, subjects: modelSubjects(model) });
  return { tellings, voice, usage: stated };
}

function said(fact: Telling, text: string | undefined, timeMs: number | undefined): Telling[] {
  return text === undefined ? [] : [{ ...fact, text, timeMs, saying: `${fact.type} ${text}` }];
}

function voiceOf(record: OtelRecord): Voice | undefined {
  const { name } = record;
  if (!record.isSpan) {
    if (messageEvent.test(name)) return "history";
    return name === choiceEvent || name.startsWith("gen_ai.client.inference.") ? "event" : undefined;
  }
  const operation = record.text("gen_ai.operation.name");
  const vercelOperation = record.text("ai.operationId") ?? name;
  if (outerOperations.has(operation ?? "") || vercelOuter.test(vercelOperation)) return "outer";
  if (vercelRequest.test(vercelOperation)) return "model";
  const hasModel = record.attribute("gen_ai.request.model", "gen_ai.response.model", "llm.model_name") !== undefined;
  if (hasModel || record.frameworkKind === "llm") return "model";
  if (/^(?:chat|generate_content|text_completion|embeddings)$/.test(operation ?? "")) return "model";
  if (record.frameworkKind === "agent" || record.attribute("final_result") !== undefined) return "outer";
  // Tokens with no model are some framework's sum.
  return usageOf(record) ? "outer" : undefined;
}

export function usageOf(record: OtelRecord): StatedUsage | undefined {
  // Claude Code's spans have these as Anthropic's API gave them.
  const isClaudes = record.agent === "claude";
  const input = isClaudes
    ? record.attribute("input_tokens")
    : record.attribute(
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "ai.usage.inputTokens",
        "ai.usage.promptTokens",
        "ai.usage.tokens",
        "llm.token_count.prompt",
      );
  const output = isClaudes
    ? record.attribute("output_tokens")
    : record.attribute(
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "ai.usage.outputTokens",
        "ai.usage.completionTokens",
        "llm.token_count.completion",
      );
  if (input === undefined && output === undefined) return undefined;
  return {
    model: record.text(...modelNames),
    input,
    isInputWhole: !isClaudes,
    outputs: [output],
    cacheRead: record.attribute(
      "gen_ai.usage.cache_read.input_tokens",
      "gen_ai.usage.cache_read_input_tokens",
      "ai.usage.inputTokenDetails.cacheReadTokens",
      "ai.usage.cachedInputTokens",
      "cache_read_tokens",
    ),
    cacheWrite: record.attribute(
      "gen_ai.usage.cache_creation.input_tokens",
      "gen_ai.usage.cache_creation_input_tokens",
      "ai.usage.inputTokenDetails.cacheWriteTokens",
      "cache_creation_tokens",
    ),
  };
}
