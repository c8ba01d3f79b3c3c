import { canonicalJson } from "../core/json/canonical-json.js";
import { type JsonObject, parseJson } from "../core/json/json.js";
import { maxEntryValues, maxJsonDepth, maxSubjectsPerEntry } from "../core/limits.js";
import { formatTime } from "../core/time.js";
import { correlationIdOf } from "./correlation-id.js";
import { textAt, timeAt } from "./event-members.js";
import { asEcho, echo, type Fact, otherEvent } from "./facts.js";
import type { FormatDefinition, Mapping, StreamContext } from "./format-definition.js";
import { formatTable, likelyFormat } from "./format-table.js";
import type { Format } from "./formats.js";
import { OpenCalls } from "./open-calls.js";

/** An event may be as deep as an entry, less the level that the entry adds. */
export const maxEventDepth: number = maxJsonDepth - 1;
/** Leaves room for the values that the entry adds. */
const maxEventValues = maxEntryValues - 2 * maxSubjectsPerEntry;
const maxFactsPerEvent = 10_000;
/** Well under the limit on a subject, which redaction and composing can lengthen. */
const maxSubjectChars = 900;
const maxAsciiSubjectChars = 3000;

export interface MapperOptions {
  context?: Partial<StreamContext> | undefined;
  /** Shared with other mappers when a call may begin in one stream and end in another. */
  openCalls?: OpenCalls | undefined;
  /** Whether an event with no time takes that of the one before. By default it does in a session's own format. */
  inheritsTime?: boolean | undefined;
  /** Sees each fact, and says whether another source gives the same. Then this one becomes an echo. */
  isEcho?: ((fact: Fact) => boolean) | undefined;
  /** Called once, with a message for the user, when the events look like another format's. */
  onWrongFormat?: ((message: string) => void) | undefined;
}

export interface MappedEntry {
  /** The entry's JSON. */
  text: string;
  type: string;
  /** The time that its event states. */
  timeMs?: number | undefined;
  outputPath?: string | undefined;
}

/** Turns one stream of an agent's events into entries that the service will not refuse. */
export class EventMapper {
  readonly definition: FormatDefinition;
  readonly format: Format;
  readonly #options: MapperOptions;
  readonly #context: StreamContext;
  readonly #mapping: Mapping;
  readonly #openCalls: OpenCalls;
  #lastTimeMs: number | undefined;
  #isFormatSettled = false;

  /** `definition` replaces the format's own, for a caller that knows more than the events say. */
  constructor(format: Format, options: MapperOptions = {}, definition: FormatDefinition = formatTable[format]) {
    this.definition = definition;
    this.format = format;
    // A log is no agent's: it repeats no other source, and no line is of the wrong format for it.
    this.#options = definition.origin === "log" ? {} : options;
    this.#context = { session: {}, ...options.context };
    this.#mapping = definition.newMapping(this.#context);
    this.#openCalls = options.openCalls ?? new OpenCalls();
  }

  /** An entry for each fact in the event. The first holds the event. Throws if the text is not sound JSON. */
  entriesFor(eventText: string): MappedEntry[] {
    const event = parseEvent(eventText);
    this.checkFormat(event);
    const inner = this.definition.splitDocument?.(event);
    if (!inner) return this.entriesForOne(eventText, event);
    return inner.flatMap((each) => this.entriesForOne(canonicalJson(each), each));
  }

  /** Gives the events that come before the first timed one a time to inherit. */
  startAt(timeMs: number | undefined): void {
    this.#lastTimeMs ??= timeMs;
  }

  /** The same, for an event that is known not to be a document of events. */
  entriesForOne(eventText: string, event: JsonObject): MappedEntry[] {
    const timeMs = timeOfEvent(this.definition, event);
    this.#lastTimeMs = timeMs ?? this.#lastTimeMs;
    const { inheritsTime = this.definition.origin === "session" } = this.#options;
    const eventMs = inheritsTime ? this.#lastTimeMs : timeMs;
    this.#context.cwd = textAt(event.cwd) ?? this.#context.cwd;

    return this.#factsOf(event).map((fact, index) => {
      const occurredMs = fact.timeMs ?? eventMs;
      const envelope = JSON.stringify({
        type: fact.type,
        status: fact.status,
        subjects: subjectsOf(fact),
        correlation_id: fact.correlationId,
        occurred_at: occurredMs === undefined ? undefined : formatTime(occurredMs),
      });
      const summary = index === 0 ? eventText : `{"further_call_of_event":${index}}`;
      const text = `${envelope.slice(0, -1)},"summary":${summary}}`;
      return { text, type: fact.type, timeMs, outputPath: fact.outputPath };
    });
  }

  #factsOf(event: JsonObject): Fact[] {
    const mapped = this.#mapping(event).slice(0, maxFactsPerEvent);
    const followed = mapped.flatMap((fact) => this.#openCalls.follow(this.#fitted(fact)));
    const facts = followed.map((fact) => (this.#options.isEcho?.(fact) ? asEcho(fact) : fact));
    // An echo exists only to keep the event, so beside any other fact it is not needed.
    const news = facts.filter((fact) => fact.type !== echo.type);
    return news.length > 0 ? news : [facts[0] ?? otherEvent];
  }

  #fitted(fact: Fact): Fact {
    const { correlationId: id, subjects = [] } = fact;
    return {
      ...fact,
      subjects: subjects.slice(0, maxSubjectsPerEntry).map(shortened),
      correlationId: id === undefined ? undefined : correlationIdOf(id),
      agentId: fact.agentId ?? this.#context.agentId,
    };
  }

  /** The first event that any format recognizes settles the question. */
  checkFormat(event: JsonObject): void {
    const { onWrongFormat } = this.#options;
    if (this.#isFormatSettled || !onWrongFormat) return;
    const likely = this.definition.recognizes(event) ? this.format : likelyFormat(event);
    this.#isFormatSettled = likely !== undefined;
    if (likely === undefined || likely === this.format) return;
    onWrongFormat(`the input looks like ${likely}, not ${this.format}: its events are kept, but may not be understood`);
  }
}

export function parseEvent(text: string, maxValues: number = maxEventValues): JsonObject {
  return parseJson(text, maxEventDepth, maxValues) as JsonObject;
}

export function timeOfEvent(definition: FormatDefinition, event: JsonObject): number | undefined {
  return definition.timeOf ? definition.timeOf(event) : timeAt(event.timestamp);
}

function subjectsOf({ type, agentId, subjects = [] }: Fact): string[] {
  const own = agentId === undefined || type === echo.type ? [] : [shortened(`agent:${agentId}`)];
  return [...own, ...subjects].slice(0, maxSubjectsPerEntry);
}

export function shortened(subject: string): string {
  if (subject.length <= maxSubjectChars) return subject;
  const isAscii = !/[^ -~\n\t]/.test(subject.slice(0, maxAsciiSubjectChars));
  const limit = isAscii ? maxAsciiSubjectChars : maxSubjectChars;
  if (subject.length <= limit) return subject;
  // The last word goes too: cut in half, a secret would no longer be recognized.
  const start = subject.slice(0, limit);
  return `${start.slice(0, Math.max(start.lastIndexOf(" "), start.indexOf(":")) + 1)}…`;
}
