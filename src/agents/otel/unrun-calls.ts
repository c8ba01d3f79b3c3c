// The Vercel AI SDK makes no span for a call that it does not run. Only its next request to the model tells of one.
import type { JsonObject } from "../../core/json/json.js";
import { listAt, objectAt, textAt } from "../event-members.js";
import type { Outcome } from "../facts.js";
import { actionOf } from "./gen-ai-calls.js";
import { inputOf } from "./gen-ai-messages.js";
import { type OtelRecord, type Telling, wholeCall } from "./otel-record.js";

/** A record's entries must fit one append. */
const maxCalls = 100;
/** Any other error comes from a tool that ran, and has a span. */
const unusableCall = /^(?:Model tried to call unavailable tool|Invalid input for tool) /;

export function unrunCallsOf(record: OtelRecord): Telling[] {
  if (record.attribute("ai.prompt.messages") === undefined) return [];
  const messages = inputOf(record);
  // Results from before the model's last message were told with an earlier request.
  const askedAt = messages.findLastIndex(({ role }) => role === "assistant");
  const asked = partsOf(messages[askedAt]);
  const results = messages.slice(askedAt + 1).flatMap(partsOf);
  const unrun = results.filter((result) => outcomeOf(objectAt(result.output)) !== undefined).slice(0, maxCalls);
  return unrun.flatMap((result) => {
    const id = textAt(result.toolCallId);
    const name = textAt(result.toolName);
    const output = objectAt(result.output);
    const tellings = wholeCall(record, {
      id,
      name,
      action: actionOf(name),
      outcome: outcomeOf(output),
      input: asked.find(({ toolCallId }) => toolCallId === id)?.input,
      output: output.value ?? output.reason,
      saying: `call ${id}`,
    });
    return tellings.map((telling) => ({ ...telling, timeMs: record.startMs }));
  });
}

function partsOf(message: JsonObject | undefined): JsonObject[] {
  return listAt(message?.content).map(objectAt);
}

function outcomeOf({ type, value }: JsonObject): Outcome {
  if (type === "execution-denied") return "denied";
  return type === "error-text" && unusableCall.test(textAt(value) ?? "") ? "error" : undefined;
}
