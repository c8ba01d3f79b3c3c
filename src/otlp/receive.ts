import { holds } from "../access/caller.js";
import { Budget } from "../core/budget.js";
import { hasCode, JournalError } from "../core/errors.js";
import { newId } from "../core/ids.js";
import { tooLarge } from "../core/limits.js";
import { Pacer } from "../core/pacer.js";
import { appendsOf } from "./appends.js";
import { decodeRequest } from "./decoder.js";
import { linkTrace, openJournal, type Sender, type Topic, topicOf } from "./journals.js";
import { charsOf, type MappedRecord, maxBatchChars } from "./mapped-record.js";
import type { Encoding, Signal } from "./messages.js";
import { isPassing } from "./passing-failures.js";
import type { Rejection } from "./replies.js";
import { SenderMemory } from "./sender-memory.js";

const maxJournals = 10_000;
/** Appends to this many journals wait together, and so share a commit. */
const journalsAtOnce = 32;

/** Records take more memory than the body that they came in. */
const heldRecords = new Budget({
  total: 1.5 * maxBatchChars,
  share: maxBatchChars,
  partyOf: (senderId) => senderId,
  refuse: () => new JournalError("rate_limited", "the server holds too much telemetry; try again"),
});

interface Delivery {
  topic: Topic;
  records: MappedRecord[];
  /** How many of the records are in the journal. */
  stored: number;
  failure?: unknown;
}

/** Stores each record of a request that is not stored yet. After a failure, the whole request can be sent again. */
export async function receive(
  sender: Sender,
  signal: Signal,
  encoding: Encoding,
  body: Buffer,
): Promise<Rejection | undefined> {
  const records = await decodeRequest(sender.id, signal, encoding, body);
  const chars = records.reduce((total, record) => total + charsOf(record), 0);
  heldRecords.hold(records, sender.id, chars);
  try {
    const memory = new SenderMemory(sender.id);
    const lateConversations = memory.fillConversations(records);
    const deliveries = deliveriesOf(records);
    memory.dropRepeats(records);
    await deliverAll(sender, deliveries);
    for (const [traceId, conversation] of lateConversations) await linkTrace(sender, traceId, conversation);
    return rejectionOf(deliveries);
  } finally {
    heldRecords.hold(records, sender.id, 0);
  }
}

function deliveriesOf(records: readonly MappedRecord[]): Delivery[] {
  const deliveries = new Map<string, Delivery>();
  for (const record of records) {
    const topic = topicOf(record);
    const name = `${topic.kind} ${topic.name}`;
    const delivery = deliveries.get(name) ?? { topic, records: [], stored: 0 };
    deliveries.set(name, delivery);
    delivery.records.push(record);
    if (deliveries.size > maxJournals) throw tooLarge("the request", maxJournals, "conversations and traces");
  }
  return [...deliveries.values()];
}

async function deliverAll(sender: Sender, deliveries: readonly Delivery[]): Promise<void> {
  const pacer = new Pacer();
  for (let start = 0; start < deliveries.length; start += journalsAtOnce) {
    const some = deliveries.slice(start, start + journalsAtOnce);
    const appending: Promise<void>[] = [];
    for (const delivery of some) {
      const fail = (error: unknown): undefined => {
        delivery.failure = explained(error, sender);
      };
      // Making a journal is a commit of its own, so other writers get their turn in between.
      if (pacer.isDue) await pacer.pause();
      const journalId = await openJournal(sender, delivery.topic, delivery.records[0] as MappedRecord).catch(fail);
      if (journalId !== undefined) appending.push(appendAll(sender, journalId, delivery).catch(fail));
      if (failsRequest(delivery)) break;
    }
    await Promise.all(appending);
    const failed = some.find(failsRequest);
    if (failed) throw failed.failure;
  }
}

async function appendAll({ api }: Sender, journalId: string, delivery: Delivery): Promise<void> {
  for (const { entries, events, records } of appendsOf(delivery.records)) {
    try {
      await api.append(journalId, { entries, events, idempotencyKey: newId("app") });
      delivery.stored += records;
    } catch (error) {
      // A record that is too large for an entry must not take those after it along.
      if (!hasCode(error, "payload_too_large")) throw error;
      delivery.failure = error;
    }
  }
}

function explained(error: unknown, { grant }: Sender): unknown {
  if (!hasCode(error, "not_found") || holds(grant, "journal:create")) return error;
  return new JournalError("forbidden", `${error.message}, and making it needs the permission journal:create`);
}

/** Other failures are one journal's, and will last, so its records are reported as rejected. */
function failsRequest({ failure }: Delivery): boolean {
  if (failure === undefined) return false;
  return !(failure instanceof JournalError) || isPassing(failure) || failure.code === "internal";
}

function rejectionOf(deliveries: readonly Delivery[]): Rejection | undefined {
  const refused = deliveries.filter(({ failure }) => failure !== undefined);
  const failure = refused[0]?.failure as JournalError | undefined;
  if (!failure) return undefined;
  const isTokensFault = hasCode(failure, "forbidden", "storage_full");
  if (isTokensFault && deliveries.every(({ stored }) => stored === 0)) throw failure;
  const count = refused.reduce((total, { records, stored }) => total + records.length - stored, 0);
  return { count, message: (failure as JournalError).message };
}
