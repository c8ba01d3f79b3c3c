// What a sender's earlier batches said that bears on its later ones. Forgetting it loses nothing and doubles no record.
import type { Voice } from "../agents/otel/otel-record.js";
import { recent } from "../core/recent.js";
import type { Envelope, MappedRecord } from "./mapped-record.js";

const maxRemembered = 20_000;
/** Stands for the conversation of a trace that got a journal of its own. */
const noConversation = "";

const conversations = recent<string>(maxRemembered);
const firstSayers = recent<{ key: string; voice: Voice }>(maxRemembered);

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

  #isRepeat({ key, voice, traceId, conversation }: MappedRecord, { saying }: Envelope): boolean {
    const scope = voice === "history" ? (conversation ?? traceId) : (traceId ?? conversation);
    if (saying === undefined || scope === undefined) return false;
    const name = this.#nameOf(`${scope} ${saying}`);
    const first = firstSayers.get(name);
    if (!first) firstSayers.set(name, { key, voice });
    // A person or a model may well say the same thing twice, and then it comes twice in the same voice.
    return first !== undefined && first.key !== key && (first.voice !== voice || voice === "history");
  }

  #nameOf(name: string): string {
    return `${this.#senderId} ${name}`;
  }
}
