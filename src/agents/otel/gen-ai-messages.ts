// Finds the prompt and the reply in each form that the GenAI conventions have had, and in the Vercel AI SDK's.
import type { Json, JsonObject } from "../../core/json/json.js";
import { listAt, objectAt, textAt } from "../event-members.js";
import { structureOf } from "./gen-ai-calls.js";
import type { OtelRecord } from "./otel-record.js";

/** Such as `gen_ai.user.message`. */
export const messageEvent = /^gen_ai\.(system|user|assistant|tool)\.message$/;
export const choiceEvent = "gen_ai.choice";

/** The user's last message, if the model has not answered it yet. All before it is history. */
export function promptOf(record: OtelRecord): string | undefined {
  const last = inputOf(record).findLast(({ role }) => role !== "system" && role !== "developer");
  return last?.role === "user" || last?.role === "human" ? textOf(last, "text") : undefined;
}

export function replyOf(record: OtelRecord): string | undefined {
  return record.text("ai.response.text", "ai.response.object") ?? textOf(outputOf(record), "text");
}

export function reasoningOf(record: OtelRecord): string | undefined {
  return record.text("ai.response.reasoning") ?? textOf(outputOf(record), "reasoning");
}

function inputOf(record: OtelRecord): JsonObject[] {
  const given = attributeOrEvents(record, "gen_ai.input.messages", "ai.prompt.messages", "ai.prompt", "gen_ai.prompt");
  if (given !== undefined) return messagesIn(objectAt(given).messages ?? objectAt(given).prompt ?? given, "user");
  const fromEvents = eventsOf(record).flatMap(({ name, content }) => {
    const role = messageEvent.exec(name)?.[1];
    return role === undefined ? [] : [{ ...content, role }];
  });
  return fromEvents.length > 0 ? fromEvents : numbered(record, /^(?:gen_ai\.prompt|llm\.input_messages)\./);
}

/** The first choice, or an agent's last message. */
function outputOf(record: OtelRecord): JsonObject {
  const messages = messagesIn(attributeOrEvents(record, "gen_ai.output.messages", "gen_ai.completion"), "assistant");
  const choice = eventsOf(record).find(({ name }) => name === choiceEvent)?.content;
  if (choice) return structureOf(choice.message) ?? { content: choice.message ?? choice.content ?? null };
  const said = messages.findLast(({ role }) => role !== "user" && role !== "tool");
  return said ?? numbered(record, /^(?:gen_ai\.completion|llm\.output_messages)\./)[0] ?? {};
}

function attributeOrEvents(record: OtelRecord, ...names: string[]): Json | undefined {
  const own = record.attribute(...names);
  if (own !== undefined) return own;
  const inEvents = record.events.flatMap(({ attributes }) => names.map((name) => objectAt(attributes)[name]));
  return inEvents.find((value) => value !== undefined);
}

/** A span's events, or the log record as one. */
function eventsOf(record: OtelRecord): { name: string; content: JsonObject }[] {
  const { name, attributes, summary } = record;
  const text = textAt(summary.body);
  const body = structureOf(summary.body) ?? (text === undefined ? attributes : { content: text });
  if (!record.isSpan) return [{ name, content: body }];
  return record.events.map((event) => {
    const own = objectAt(event.attributes);
    return { name: textAt(event.name) ?? "", content: structureOf(own["gen_ai.event.content"]) ?? own };
  });
}

/** A string that starts like JSON is a list that was cut short, and no one's words. */
function messagesIn(given: Json | undefined, role: string): JsonObject[] {
  if (typeof given !== "string") return listAt(given).map(objectAt);
  return /^(?:\[\s*\{|\{)\s*["']/.test(given) ? [] : [{ role, content: given }];
}

/** From attributes such as `gen_ai.prompt.0.content`. */
function numbered({ attributes }: OtelRecord, prefix: RegExp): JsonObject[] {
  const messages = new Map<number, JsonObject>();
  for (const name of Object.keys(attributes)) {
    const match = prefix.test(name) ? /^\w+\.\w+\.(\d+)\.(?:message\.)?(role|content)$/.exec(name) : null;
    if (!match) continue;
    const index = Number(match[1]);
    messages.set(index, { ...messages.get(index), [match[2] as string]: attributes[name] as Json });
  }
  return [...messages].sort(([a], [b]) => a - b).map(([, message]) => message);
}

/** Some APIs send a tool's result as a part of a user's message, so only parts of the wanted type count. */
function textOf(message: JsonObject, wanted: "text" | "reasoning"): string | undefined {
  const content = message.parts ?? message.content;
  if (typeof content === "string") return wanted === "text" ? textAt(content) : undefined;
  const parts = listAt(content).map(objectAt);
  const own = parts.filter(
    ({ type = "text" }) => type === wanted || type === `input_${wanted}` || type === `output_${wanted}`,
  );
  return textAt(own.flatMap((part) => textAt(part.content ?? part.text) ?? []).join("\n"));
}
