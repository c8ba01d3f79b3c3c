// What a sender's earlier batches said that bears on its later ones. Forgetting it loses nothing and doubles no record.
import type { Voice } from "../agents/otel/otel-record.js";
import { recent } from "../core/recent.js";
import type { Envelope, MappedRecord } from "./mapped-record.js";

const maxRemembered = 20_000;
/** Stands for the conversation of a trace that got a journal of its own. */
const noConversation = "";

type Sayer = Pick<MappedRecord, "key" | "timeMs" | "spanId" | "parentSpanId" | "hasFailed">;

/** A thing that was said: the record that has the entry for it, and the last one to repeat it in the same voice. */
interface Said {
  key: string;
  voice: Voice;
  latest: Sayer;
}

const conversations = recent<string>(maxRemembered);
const sayings = recent<Said>(maxRemembered);

/** Each sender has its own part, so that none can steer or silence another's records. */
export class SenderMemory {
  readonly #senderId: string;

  constructor(senderId: string) {
    this.#senderId = senderId;
  }

  /**
   * Gives each record that names no conversation that of its trace. Returns the conversations that have become known only
   * now, by the ids of their traces, of which earlier records were stored without one.
   */
  fillConversations(records: readonly MappedRecord[]): Map<string, string> {
    const ofBatch = new Map<string, string>();
    const late = new Map<string, string>();
    for (const { traceId, conversation } of records) {
      if (traceId === undefined || conversation === undefined || ofBatch.has(traceId)) continue;
      const known = conversations.get(this.#nameOf(traceId));
      if (known === noConversation) late.set(traceId, conversation);
      ofBatch.set(traceId, known || conversation);
    }
    for (const record of records) {
      const { traceId } = record;
      if (traceId === undefined) continue;
      const conversation = ofBatch.get(traceId) ?? conversations.get(this.#nameOf(traceId)) ?? noConversation;
      conversations.set(this.#nameOf(traceId), conversation);
      record.conversation ??= conversation || undefined;
    }
    return late;
  }

  /** Takes out of each record the entries for what another has said, such as the reply that a parent span repeats. */
  dropRepeats(records: readonly MappedRecord[]): void {
    const isOuter = ({ voice }: MappedRecord): boolean => voice === "outer";
    for (const record of [...records.filter((each) => !isOuter(each)), ...records.filter(isOuter)]) {
      record.envelopes = record.envelopes.filter((envelope) => !this.#isRepeat(record, envelope));
    }
  }

  #isRepeat(record: MappedRecord, { saying }: Envelope): boolean {
    const { key, voice, traceId, conversation, timeMs, spanId, parentSpanId, hasFailed } = record;
    const scope = voice === "history" ? (conversation ?? traceId) : (traceId ?? conversation);
    if (saying === undefined || scope === undefined) return false;
    const name = this.#nameOf(`${scope} ${saying}`);
    const said = sayings.get(name);
    const latest = { key, timeMs, spanId, parentSpanId, hasFailed };
    const isAnothers = said !== undefined && said.key !== key;
    if (isAnothers && (said.voice !== voice || voice === "history")) return true;
    // A person or a model may well say the same thing twice, and then it comes twice in the same voice.
    const isRepeat = isAnothers && isSameRequest(said.latest, latest);
    sayings.set(name, { key: isRepeat ? said.key : key, voice, latest });
    return isRepeat;
  }

  #nameOf(name: string): string {
    return `${this.#senderId} ${name}`;
  }
}

/** A framework and its client may each make a span of one request, and a request that fails is tried again. */
function isSameRequest(known: Sayer, next: Sayer): boolean {
  if (known.spanId === undefined || next.spanId === undefined) return false;
  if (known.key === next.key || known.parentSpanId === next.spanId || known.spanId === next.parentSpanId) return true;
  return known.hasFailed && known.timeMs < next.timeMs;
}
