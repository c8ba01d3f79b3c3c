// An OpenTelemetry span or log record as it is stored, and the terms in which its meaning is given. Both the receiver and
// the readers of runs use this folder, so nothing in it needs Node.
import type { Json, JsonObject } from "../../core/json/json.js";
import type { Label } from "../../core/schemas/journal.js";
import { listAt, objectAt, textAt, timeAt } from "../event-members.js";
import { type Action, callEnded, callStarted, type Fact, type Outcome } from "../facts.js";
import type { AgentName } from "../formats.js";

/** Marks the journals that the receiver makes. */
export const otlpLabel: Label = { key: "via", value: "otlp" };

const statusCodes = { ok: 1, error: 2 };
/** The agents that have events of their own, by how their services, scopes and events are named. */
const agentsByName: [RegExp, AgentName][] = [
  [/^(?:com\.anthropic\.)?claude[-_]code(?:$|\.|-desktop$)/, "claude"],
  [/^codex(?:$|\.|_(?:otel|exec|cli_rs|tui|app_server|vscode)|-app-server)/, "codex"],
  [/^gemini[-_]cli(?:$|\.)/, "gemini"],
];

/** A fact, with what people want to read of it. */
export interface Telling extends Fact {
  text?: string | undefined;
  tool?: { name: string; action: Action };
  input?: Json | undefined;
  output?: Json | undefined;
  exitCode?: number | undefined;
  subagentId?: string | undefined;
  /** Equal for two records that may tell of the same thing. */
  saying?: string | undefined;
}

/**
 * Where a record has its knowledge from. Several voices may tell of one thing: a `model` request's own span, an `event`
 * about it, an `outer` span that sums up those within it, and a `history` that is repeated with each request.
 */
export type Voice = "model" | "event" | "outer" | "history";

/** One request's tokens, as its sender wrote them. */
export interface StatedUsage {
  model: string | undefined;
  input: Json | undefined;
  /** Whether `input` includes the cached tokens. */
  isInputWhole: boolean;
  /** To be added up. */
  outputs: (Json | undefined)[];
  cacheRead?: Json | undefined;
  cacheWrite?: Json | undefined;
  usd?: Json | undefined;
}

export interface Meaning {
  /** At least one. */
  tellings: Telling[];
  voice?: Voice;
  usage?: StatedUsage | undefined;
}

export function isOtelRecord({ otel, resource }: JsonObject): boolean {
  return (otel === "span" || otel === "log") && resource !== undefined;
}

/** Reads a summary, whatever it holds. */
export class OtelRecord {
  readonly summary: JsonObject;
  readonly isSpan: boolean;
  readonly attributes: JsonObject;
  /** The resource's attributes. */
  readonly resource: JsonObject;
  /** The span's or the event's. */
  readonly name: string;
  readonly service: string | undefined;
  readonly agent: AgentName | undefined;
  readonly traceId: string | undefined;
  readonly spanId: string | undefined;
  readonly parentSpanId: string | undefined;
  readonly startMs: number | undefined;
  readonly endMs: number | undefined;

  constructor(summary: JsonObject) {
    this.summary = summary;
    this.isSpan = summary.otel === "span";
    this.attributes = objectAt(summary.attributes);
    this.resource = objectAt(objectAt(summary.resource).attributes);
    this.name = textAt(this.isSpan ? summary.name : (this.attributes["event.name"] ?? summary.event_name)) ?? "";
    this.service = textAt(this.resource["service.name"]);
    const names = [this.name, textAt(objectAt(summary.scope).name), this.service];
    this.agent = agentsByName.find(([pattern]) => names.some((name) => name && pattern.test(name)))?.[1];
    this.traceId = idAt(summary.trace_id, 32);
    this.spanId = idAt(summary.span_id, 16);
    this.parentSpanId = idAt(summary.parent_span_id, 16);
    this.startMs =
      msAt(summary.start_time_unix_nano ?? summary.time_unix_nano) ??
      timeAt(this.attributes["event.timestamp"]) ??
      msAt(summary.observed_time_unix_nano);
    this.endMs = msAt(summary.end_time_unix_nano) ?? this.startMs;
  }

  get events(): JsonObject[] {
    return listAt(this.summary.events).map(objectAt);
  }

  /** What a framework that has no `gen_ai.operation.name` calls this span, such as "tool" or "agent". */
  get frameworkKind(): string | undefined {
    return this.text("openinference.span.kind", "langsmith.span.kind", "traceloop.span.kind")?.toLowerCase();
  }

  /** The first of these attributes that it has. Text that was sent as bytes is text. */
  attribute(...names: string[]): Json | undefined {
    const name = names.find((each) => this.attributes[each] !== undefined && this.attributes[each] !== null);
    if (name === undefined) return undefined;
    const value = this.attributes[name];
    return objectAt(value).bytes_as === "utf8" ? objectAt(value).value : value;
  }

  text(...names: string[]): string | undefined {
    return textAt(this.attribute(...names));
  }

  /** A span's status is unset unless its sender says otherwise, and that does not mean that it worked. */
  get outcome(): Outcome {
    const { code } = objectAt(this.summary.status);
    if (code === statusCodes.error || (this.attribute("error.type") ?? "") !== "") return "error";
    // A stream that fails half-way throws nothing.
    const finishReasons = this.attribute("ai.response.finishReason", "gen_ai.response.finish_reasons");
    if ([finishReasons].flat().includes("error")) return "error";
    if (code !== statusCodes.ok) return this.#exception ? "error" : undefined;
    // Some libraries mark every span that ends as ok.
    const httpStatus = numberIn(this.attribute("http.response.status_code", "http.status_code")) ?? 0;
    return this.#exception || httpStatus >= 400 ? undefined : "ok";
  }

  /** Such as the class of its exception. */
  get errorKind(): string | undefined {
    if (this.outcome !== "error") return undefined;
    return this.text("error.type") ?? textAt(this.#exception?.["exception.type"]);
  }

  get errorText(): string | undefined {
    const stated = textAt(objectAt(this.summary.status).message);
    return (
      stated ?? textAt(this.#exception?.["exception.message"]) ?? this.text("error.message", "error", "error.type")
    );
  }

  get #exception(): JsonObject | undefined {
    const event = this.events.find(({ name }) => name === "exception");
    return event && objectAt(event.attributes);
  }
}

export interface ToldCall extends Pick<Telling, "input" | "output" | "exitCode" | "subagentId" | "agentId" | "saying"> {
  id: string | undefined;
  name: string | undefined;
  action: Action;
  outcome: Outcome;
}

/** The start and the end of a call that one record tells of. An event is written at the end, and says how long it took. */
export function wholeCall(record: OtelRecord, { id, name = "unknown", action, outcome, ...rest }: ToldCall): Telling[] {
  const callId = id ?? `${record.spanId ?? "call"}-${record.endMs ?? 0}`;
  const { endMs } = record;
  const tookMs = Math.round(numberIn(record.attributes.duration_ms) ?? 0);
  const isTimed = !record.isSpan && endMs !== undefined && tookMs > 0 && tookMs < endMs;
  const tool = { name, action };
  const startMs = isTimed ? endMs - tookMs : record.startMs;
  // Node 20 is many times slower at spreading objects than at assigning them.
  return [
    Object.assign(callStarted(callId, []), rest, { tool, timeMs: startMs }),
    Object.assign(callEnded(callId, outcome), rest, { tool, timeMs: endMs }),
  ];
}

/** Agents write many numbers as strings. */
export function numberIn(value: Json | undefined): number | undefined {
  if (typeof value === "number") return value;
  return typeof value === "string" && /^-?\d{1,15}(?:\.\d{1,30})?$/.test(value) ? Number(value) : undefined;
}

/** The same goes for true and false. */
export function flagIn(value: Json | undefined): boolean | undefined {
  if (value === true || value === "true") return true;
  return value === false || value === "false" ? false : undefined;
}

function idAt(value: Json | undefined, digits: number): string | undefined {
  return typeof value === "string" && value.length === digits && /[^0]/.test(value) ? value : undefined;
}

function msAt(nanoseconds: Json | undefined): number | undefined {
  return typeof nanoseconds === "string" && /^\d{7,20}$/.test(nanoseconds)
    ? Number(nanoseconds.slice(0, -6))
    : undefined;
}
