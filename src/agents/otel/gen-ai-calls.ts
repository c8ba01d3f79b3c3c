// Tool calls, as the GenAI conventions, the Vercel AI SDK, OpenInference, LangSmith and Traceloop spell them.
import type { Json, JsonObject } from "../../core/json/json.js";
import { actionOf as claudeActionOf } from "../claude/claude-tools.js";
import { actionOf as codexActionOf } from "../codex/codex-actions.js";
import { objectAt, parseLoosely } from "../event-members.js";
import type { Action, Outcome } from "../facts.js";
import { actionOf as geminiActionOf } from "../gemini/gemini-tools.js";
import { actionOf as opencodeActionOf } from "../opencode/opencode-tools.js";
import { type Meaning, numberIn, type OtelRecord, wholeCall } from "./otel-record.js";
import { namesError, readResult, type Verdict } from "./tool-results.js";

const toolNames = ["gen_ai.tool.name", "ai.toolCall.name", "tool.name", "traceloop.entity.name"];
const refusal = /denied|rejected|refused|declined|not.?approved/i;
const interruption = /cancel|abort|interrupt/i;

export function isToolSpan(record: OtelRecord): boolean {
  if (!record.isSpan) return false;
  const operation = record.text("gen_ai.operation.name");
  if (operation !== undefined) return operation === "execute_tool";
  return record.text("gen_ai.tool.name", "ai.toolCall.name") !== undefined || record.frameworkKind === "tool";
}

export function callIdOf(record: OtelRecord): string | undefined {
  return record.text("gen_ai.tool.call.id", "ai.toolCall.id", "tool_call.id") ?? record.spanId;
}

export function toolSpanMeaning(record: OtelRecord): Meaning {
  const name = record.text(...toolNames) ?? (record.name.replace(/^execute_tool /, "") || undefined);
  const input = record.attribute(
    "gen_ai.tool.call.arguments",
    "ai.toolCall.args",
    "ai.toolCall.input",
    "tool_arguments",
    "input.value",
    "traceloop.entity.input",
    "gen_ai.prompt",
  );
  const result = record.attribute(
    "gen_ai.tool.call.result",
    "ai.toolCall.result",
    "ai.toolCall.output",
    "tool_response",
    "output.value",
    "traceloop.entity.output",
    "gen_ai.completion",
  );
  const { verdict, exitCode = numberIn(record.attribute("process.exit.code")) } = readResult(result);
  const action = record.attribute("mcp.method.name") ? "mcp" : actionOf(name);
  const outcome = outcomeOf(record, exitCode ? "error" : verdict);
  // A shell tool returns whatever became of its command.
  const isUnsure = outcome === "ok" && action === "shell" && exitCode === undefined;
  const given = structureOf(input);
  const tellings = wholeCall(record, {
    id: callIdOf(record),
    name,
    action,
    outcome: isUnsure ? undefined : outcome,
    // Traceloop has the arguments beside other things that it knows of the call.
    input: (record.attribute("traceloop.entity.input") ? structureOf(given?.inputs) : undefined) ?? given ?? input,
    output: record.outcome === "error" ? (record.errorText ?? result) : result,
    exitCode,
  });
  return { tellings };
}

function outcomeOf(record: OtelRecord, verdict: Verdict): Outcome {
  const kind = record.errorKind ?? "";
  // A file's permissions or a closed port are no one's refusal of the call.
  if (verdict === "denied" || (refusal.test(kind) && !/conn|access/i.test(kind))) return "denied";
  if (interruption.test(kind)) return "cancelled";
  if (verdict === "error" || namesError(record.attribute("error.message", "error"))) return "error";
  return verdict === "doubtful" && record.outcome === "ok" ? undefined : record.outcome;
}

/** Frameworks have no tools of their own, so a tool is known by having the name of some agent's. */
export function actionOf(name: string | undefined): Action {
  const knowing = [claudeActionOf, codexActionOf, geminiActionOf, opencodeActionOf].find(
    (each) => each(name) !== "other",
  );
  return knowing?.(name) ?? "other";
}

/** An object, also where it is JSON in a string. */
export function structureOf(value: Json | undefined): JsonObject | undefined {
  if (typeof value === "string") return parseLoosely(value);
  return objectAt(value) === value ? value : undefined;
}
