// Tool calls, as the GenAI conventions, the Vercel AI SDK and OpenInference spell them.
import type { Json, JsonObject } from "../../core/json/json.js";
import { actionOf as claudeActionOf } from "../claude/claude-tools.js";
import { actionOf as codexActionOf } from "../codex/codex-actions.js";
import { objectAt, parseLoosely } from "../event-members.js";
import type { Action, Outcome } from "../facts.js";
import { actionOf as geminiActionOf } from "../gemini/gemini-tools.js";
import { actionOf as opencodeActionOf } from "../opencode/opencode-tools.js";
import { type Meaning, numberIn, type OtelRecord, wholeCall } from "./otel-record.js";

const toolNames = ["gen_ai.tool.name", "ai.toolCall.name", "tool.name"];
const refusal = /denied|rejected|refused|declined|not.?approved/i;
const interruption = /cancel|abort|interrupt/i;

export function isToolSpan(record: OtelRecord): boolean {
  if (!record.isSpan) return false;
  const operation = record.text("gen_ai.operation.name");
  if (operation !== undefined) return operation === "execute_tool";
  return (
    record.text("gen_ai.tool.name", "ai.toolCall.name") !== undefined ||
    record.text("openinference.span.kind") === "TOOL"
  );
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
  );
  const result = record.attribute(
    "gen_ai.tool.call.result",
    "ai.toolCall.result",
    "ai.toolCall.output",
    "tool_response",
    "output.value",
  );
  const details = structureOf(result) ?? {};
  const exitCode = numberIn(
    details.exit_code ?? details.exitCode ?? details.returncode ?? record.attribute("process.exit.code"),
  );
  const tellings = wholeCall(record, {
    id: callIdOf(record),
    name,
    action: record.attribute("mcp.method.name") ? "mcp" : actionOf(name),
    outcome: outcomeOf(record, details, exitCode),
    input: structureOf(input) ?? input,
    output: record.outcome === "error" ? (record.errorText ?? result) : result,
    exitCode,
  });
  return { tellings };
}

/** A tool that reports a failure in its result has returned, so its span may well say "ok". */
function outcomeOf(record: OtelRecord, result: JsonObject, exitCode: number | undefined): Outcome {
  const kind = record.text("error.type") ?? "";
  // A file's permissions or a closed port are no one's refusal of the call.
  if (refusal.test(kind) && !/conn|access/i.test(kind)) return "denied";
  if (result.type === "execution-denied" || result.status === "denied") return "denied";
  if (interruption.test(kind)) return "cancelled";
  const isFlagged =
    result.isError === true || result.is_error === true || result.success === false || result.ok === false;
  const hasFailed = isFlagged || Boolean(result.error) || result.status === "error" || Boolean(exitCode);
  return hasFailed ? "error" : record.outcome;
}

/** Frameworks have no tools of their own, so a tool is known by having the name of some agent's. */
function actionOf(name: string | undefined): Action {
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
