// Finds the prompt and the reply in each form that the GenAI conventions have had, and in the frameworks' own.
import type { Json, JsonObject } from "../../core/json/json.js";
import { listAt, objectAt, parseLoosely, textAt } from "../event-members.js";
import { structureOf } from "./gen-ai-calls.js";
import type { OtelRecord } from "./otel-record.js";

/** Such as `gen_ai.user.message`. */
export const messageEvent = /^gen_ai\.(system|user|assistant|tool)\.message$/;
export const choiceEvent = "gen_ai.choice";
/** OpenInference has the parts of a message under `contents`. */
const numberedName = /^\w+\.\w+\.(\d+)\.(?:message\.)?(role|content|contents\.\d+\.message_content\.text)$/;
const langChainRoles = ["Human", "AI", "System", "Tool"];

/** The user's last message, if the model has not answered it yet. All before it is history. */
export function promptOf(record: OtelRecord): string | undefined {
  const last = inputOf(record).findLast(({ role }) => role !== "system" && role !== "developer");
  return last?.role === "user" || last?.role === "human" ? textOf(last, "text") : undefined;
}

export function replyOf(record: OtelRecord): string | undefined {
  return record.text("ai.response.text", "ai.response.object", "final_result") ?? textOf(outputOf(record), "text");
}

export function reasoningOf(record: OtelRecord): string | undefined {
  return record.text("ai.response.reasoning") ?? textOf(outputOf(record), "reasoning");
}

export function inputOf(record: OtelRecord): JsonObject[] {
  const given = attributeOrEvents(record, "gen_ai.input.messages", "ai.prompt.messages", "ai.prompt", "gen_ai.prompt");
  if (given !== undefined) return messagesIn(given, "user");
  const fromEvents = eventsOf(record).flatMap(({ name, content }) => {
    const role = messageEvent.exec(name)?.[1];
    return role === undefined ? [] : [{ ...content, role }];
  });
  if (fromEvents.length > 0) return fromEvents;
  const listed = numbered(record, /^(?:gen_ai\.prompt|llm\.input_messages)\./);
  return listed.length > 0 ? listed : messagesIn(record.attribute("input.value"), "user");
}

/** The first choice, or an agent's last message. */
function outputOf(record: OtelRecord): JsonObject {
  const choice = eventsOf(record).find(({ name }) => name === choiceEvent)?.content;
  if (choice) return structureOf(choice.message) ?? { content: choice.message ?? choice.content ?? null };
  const lastSaid = (given: Json | undefined): JsonObject | undefined =>
    messagesIn(given, "assistant").findLast(({ role }) => role !== "user" && role !== "human" && role !== "tool");
  return (
    lastSaid(attributeOrEvents(record, "gen_ai.output.messages", "gen_ai.completion")) ??
    numbered(record, /^(?:gen_ai\.completion|llm\.output_messages)\./)[0] ??
    lastSaid(record.attribute("output.value")) ??
    {}
  );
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
  // Pydantic AI has also sent its events as a list in one attribute.
  const listed = listAt(parsed(record.attribute("events", "all_messages_events"))).map(objectAt);
  if (listed.length > 0) return listed.map((content) => ({ name: textAt(content["event.name"]) ?? "", content }));
  return record.events.map((event) => {
    const own = objectAt(event.attributes);
    return { name: textAt(event.name) ?? "", content: structureOf(own["gen_ai.event.content"]) ?? own };
  });
}

function messagesIn(given: Json | undefined, role: string): JsonObject[] {
  const structure = parsed(given);
  const { messages, prompt, generations } = objectAt(structure);
  const own = messages ?? prompt ?? generations ?? structure;
  if (typeof own === "string") return [{ role, content: own }];
  // LangChain has a list for each request of a batch.
  return listAt(own).flat().map(messageOf);
}

/** A string that starts like JSON and is none was cut short, and is no one's words. */
function parsed(given: Json | undefined): Json | undefined {
  if (typeof given !== "string" || !/^[[\s]*\{\s*["']/.test(given)) return given;
  return parseLoosely(`{"value":${given}}`)?.value;
}

/** LangChain wraps a message in its generation and its class, and calls its role a type. */
function messageOf(given: Json): JsonObject {
  const outer = objectAt(given);
  if (outer.role !== undefined) return outer;
  const wrapper = objectAt(outer.message ?? outer);
  const message = objectAt(wrapper.kwargs ?? wrapper.data ?? wrapper);
  const className = textAt(listAt(wrapper.id).at(-1));
  const byClass = langChainRoles.find((each) => className?.startsWith(each))?.toLowerCase();
  return { content: outer.text ?? null, role: byClass ?? message.type ?? wrapper.type ?? null, ...message };
}

/** From attributes such as `gen_ai.prompt.0.content`. */
function numbered({ attributes }: OtelRecord, prefix: RegExp): JsonObject[] {
  const messages = new Map<number, JsonObject>();
  for (const name of Object.keys(attributes)) {
    const match = prefix.test(name) ? numberedName.exec(name) : null;
    if (!match) continue;
    const index = Number(match[1]);
    const message = messages.get(index) ?? {};
    messages.set(index, message);
    const member = match[2] as string;
    const value = attributes[name] as Json;
    if (member === "role" || member === "content") message[member] = value;
    else if (Array.isArray(message.parts)) message.parts.push({ text: value });
    else message.parts = [{ text: value }];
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
