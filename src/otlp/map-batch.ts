// All that can be said of a batch's records without knowing of any other batch.
import { hash } from "node:crypto";
import { codexToolSubjects } from "../agents/codex/codex-tools.js";
import { correlationIdOf } from "../agents/correlation-id.js";
import { shortened } from "../agents/event-mapper.js";
import { textAt } from "../agents/event-members.js";
import { brief, userMessage } from "../agents/facts.js";
import { spawnedConversationOf } from "../agents/otel/codex-events.js";
import { conversationOf } from "../agents/otel/conversation.js";
import { callIdOf, isToolSpan } from "../agents/otel/gen-ai-calls.js";
import { meaningOf } from "../agents/otel/meaning.js";
import { OtelRecord, type Telling } from "../agents/otel/otel-record.js";
import { toolSubjects } from "../agents/tool-subjects.js";
import { canonicalJson } from "../core/json/canonical-json.js";
import type { JsonObject } from "../core/json/json.js";
import { maxSubjectsPerEntry, tooLarge } from "../core/limits.js";
import { Pacer } from "../core/pacer.js";
import { formatTime } from "../core/time.js";
import { charsOf, type Envelope, type MappedRecord, maxBatchChars } from "./mapped-record.js";
import { unpacked } from "./records.js";

const maxAncestors = 32;
const maxNameChars = 200;

/** In the order of time. It lets others have the event loop in between. */
export async function mapBatch(summaries: readonly JsonObject[]): Promise<MappedRecord[]> {
  const pacer = new Pacer();
  const family = new Family();
  const records: OtelRecord[] = [];
  for (const summary of summaries) {
    const record = new OtelRecord(summary);
    records.push(record);
    family.add(record);
    if (pacer.isDue) await pacer.pause();
  }
  const mapped: MappedRecord[] = [];
  let chars = 0;
  for (const given of records) {
    const summary = unpacked(given.summary);
    const record = mapRecord(summary === given.summary ? given : new OtelRecord(summary), family);
    chars += charsOf(record);
    if (chars > maxBatchChars) throw tooLarge("the request, as entries,", maxBatchChars, "characters");
    mapped.push(record);
    if (pacer.isDue) await pacer.pause();
  }
  if (summaries[0]?.otel === "log") tellTwinsApart(mapped);
  return mapped.sort((a, b) => a.timeMs - b.timeMs);
}

interface CallGist {
  /** Its tool and its outcome. */
  ending: string;
  input: string | undefined;
}

/** How the records of one batch are related. */
class Family {
  readonly #spans = new Map<string, OtelRecord>();
  readonly #conversations = new Map<OtelRecord, string | undefined>();
  readonly #calls = new Map<OtelRecord, CallGist>();
  readonly #spawned = new Set<string | undefined>();

  add(record: OtelRecord): void {
    if (record.isSpan && record.spanId) this.#spans.set(`${record.traceId} ${record.spanId}`, record);
    const spawned = spawnedConversationOf(record);
    if (spawned !== undefined) this.#spawned.add(spawned);
  }

  /** The nearest first. */
  ancestorsOf(record: OtelRecord): OtelRecord[] {
    const ancestors: OtelRecord[] = [];
    let parent = this.#parentOf(record);
    while (parent && ancestors.length < maxAncestors) {
      ancestors.push(parent);
      parent = this.#parentOf(parent);
    }
    return ancestors;
  }

  /** A parent may have thousands of events to look through, and as many children that ask. */
  conversationOf(parent: OtelRecord): string | undefined {
    if (!this.#conversations.has(parent)) this.#conversations.set(parent, conversationOf(parent));
    return this.#conversations.get(parent);
  }

  /** Whether an agent, and no person, began this conversation. */
  isSpawned(conversation: string | undefined): boolean {
    return this.#spawned.has(conversation);
  }

  /** A framework and its client may each make a span of one call. The inner one is told too if it says anything else. */
  repeatsCall(record: OtelRecord, caller: OtelRecord): boolean {
    if (!isToolSpan(record) || callIdOf(record) !== callIdOf(caller)) return false;
    const inner = this.#callOf(record);
    const outer = this.#callOf(caller);
    return inner.ending === outer.ending && (inner.input === undefined || inner.input === outer.input);
  }

  #callOf(span: OtelRecord): CallGist {
    let call = this.#calls.get(span);
    if (!call) {
      const { tool, status, exitCode, input } = meaningOf(span).tellings.at(-1) as Telling;
      const ending = JSON.stringify([tool?.name, status, exitCode]);
      call = { ending, input: input === undefined ? undefined : digestOf(canonicalJson(input)) };
      this.#calls.set(span, call);
    }
    return call;
  }

  #parentOf({ traceId, parentSpanId }: OtelRecord): OtelRecord | undefined {
    return parentSpanId === undefined ? undefined : this.#spans.get(`${traceId} ${parentSpanId}`);
  }
}

function mapRecord(record: OtelRecord, family: Family): MappedRecord {
  const { tellings, voice = "model" } = meaningOf(record);
  const ancestors = family.ancestorsOf(record);
  let conversationId = conversationOf(record);
  for (const ancestor of ancestors) conversationId ??= family.conversationOf(ancestor);
  // A model that is asked from within a tool call is a subagent, and what it is asked is no person's prompt.
  const caller = record.agent ? undefined : ancestors.find(isToolSpan);
  const isBriefed = caller !== undefined || family.isSpawned(conversationId);
  const cwd = textAt(record.resource["process.working_directory"]);
  const told = caller && family.repeatsCall(record, caller) ? [] : tellings;
  const envelopes = told.map((telling) => {
    const type = isBriefed && telling.type === userMessage.type ? brief.type : telling.type;
    const agentId = telling.agentId ?? (caller && isSubagents(telling) ? callIdOf(caller) : undefined);
    return envelopeOf(telling, { type, agentId }, record, cwd);
  });
  const summary = canonicalJson(record.summary);
  const timeMs = Math.min(...tellings.map((telling) => telling.timeMs ?? record.startMs ?? 0), record.startMs ?? 0);
  const agent = record.agent ?? record.service;
  return {
    key: digestOf(summary),
    timeMs,
    traceId: record.traceId,
    spanId: record.isSpan ? record.spanId : undefined,
    parentSpanId: record.parentSpanId,
    hasFailed: record.outcome === "error",
    conversation: conversationId && shortName(conversationId),
    agent: agent && shortName(agent),
    cwd: cwd !== undefined && cwd.length <= 4 * maxNameChars ? cwd : undefined,
    voice,
    summary,
    envelopes,
  };
}

/** A tool's own spans, such as its queries, are not. */
function isSubagents({ type }: Telling): boolean {
  return !type.startsWith("otel.");
}

function envelopeOf(
  telling: Telling,
  { type, agentId }: Pick<Telling, "type" | "agentId">,
  record: OtelRecord,
  cwd: string | undefined,
): Envelope {
  const { status, tool, input, correlationId, saying } = telling;
  const subjects = [...(telling.subjects ?? [])];
  if (record.traceId) subjects.push(`trace:${record.traceId}`);
  if (agentId) subjects.push(`agent:${correlationIdOf(agentId)}`);
  const subjectsOfCall = record.agent === "codex" ? codexToolSubjects : toolSubjects;
  const ofCall = tool ? subjectsOfCall({ name: tool.name, action: tool.action, input, cwd }) : [];
  const timeMs = telling.timeMs ?? record.startMs;
  const json = JSON.stringify({
    type,
    status,
    subjects: subjects.concat(ofCall).slice(0, maxSubjectsPerEntry).map(shortened),
    correlation_id: correlationId && correlationIdOf(correlationId),
    occurred_at: timeMs === undefined ? undefined : formatTime(timeMs),
  });
  return { json, saying: saying && digestOf(saying) };
}

/**
 * A log record has no id. Where a batch shows that its content does not identify it, since it has a twin or no time,
 * it is known by its place in that very batch.
 */
function tellTwinsApart(records: readonly MappedRecord[]): void {
  const counts = new Map<string, number>();
  for (const { key } of records) counts.set(key, (counts.get(key) ?? 0) + 1);
  const batchKey = digestOf(records.map(({ key }) => key).join());
  for (const [index, record] of records.entries()) {
    if (record.timeMs === 0 || counts.get(record.key) !== 1) record.key = `${batchKey} ${index}`;
  }
}

/** A label must hold it. Half a secret would not be recognized, so a long name is replaced and not cut. */
function shortName(name: string): string {
  return name.length <= maxNameChars ? name : digestOf(name);
}

function digestOf(text: string): string {
  return hash("sha256", text).slice(0, 32);
}
