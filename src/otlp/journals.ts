// Which journal a record belongs in, and making that journal.
import { type Grant, holds } from "../access/caller.js";
import { otlpLabel } from "../agents/otel/otel-record.js";
import type { JournalApi } from "../core/api.js";
import { hasCode, type JournalError } from "../core/errors.js";
import { sha256 } from "../core/hashing.js";
import { formatTime } from "../core/time.js";
import type { MappedRecord } from "./mapped-record.js";

export interface Sender {
  api: JournalApi;
  grant: Grant;
  /** The same for all of one token's requests. */
  id: string;
}

/** What a journal is for. */
export interface Topic {
  /** The label that holds `name`. */
  kind: "session" | "trace" | "service";
  name: string;
}

export function topicOf({ conversation, traceId, agent = "unknown", timeMs }: MappedRecord): Topic {
  if (conversation !== undefined) return { kind: "session", name: conversation };
  // Codex begins dozens of traces of its own workings in each run.
  if (traceId !== undefined && agent !== "codex") return { kind: "trace", name: traceId };
  const day = formatTime(timeMs || Date.now()).slice(0, "2000-01-01".length);
  return { kind: "service", name: `${agent}-${day}` };
}

/** Every id has a prefix of ours, so that a sender cannot name just any journal. */
export function journalIdOf(topic: Topic): string {
  return /^[A-Za-z0-9_.-]{1,48}$/.test(topic.name) ? `otel-${topic.kind}-${topic.name}` : hashedIdOf(topic);
}

function hashedIdOf({ kind, name }: Topic): string {
  return `otel-${kind}.${sha256(name).slice(-32)}`;
}

/** Gives the id of the topic's journal, and makes that if the sender may. `first` is its first record. */
export async function openJournal({ api, grant }: Sender, topic: Topic, first: MappedRecord): Promise<string> {
  const journalId = journalIdOf(topic);
  // Whoever made such a token has chosen its journals.
  if (!holds(grant, "journal:create")) return journalId;
  try {
    return await create(api, journalId, topic, first);
  } catch (error) {
    if (hasCode(error, "storage_full")) return existingJournal(api, topic, error);
    if (!hasCode(error, "conflict", "validation_failed")) throw error;
    // This fails for a journal that was deleted, which must not come back under another id.
    if (error.code === "conflict") await api.getHead(journalId);
    if (grant.journalIds?.includes(journalId)) return journalId;
    // The name holds a secret, or someone has made a journal with this id for another purpose.
    return create(api, hashedIdOf(topic), topic, first);
  }
}

/** Without room, making a journal fails even if it exists. Records that it has already must still be acknowledged. */
async function existingJournal(api: JournalApi, topic: Topic, noRoom: JournalError): Promise<string> {
  for (const journalId of [hashedIdOf(topic), journalIdOf(topic)]) {
    try {
      await api.getHead(journalId);
      return journalId;
    } catch (error) {
      if (!hasCode(error, "not_found", "forbidden")) throw error;
    }
  }
  throw noRoom;
}

async function create(api: JournalApi, journalId: string, topic: Topic, first: MappedRecord): Promise<string> {
  // Making a journal again succeeds only with the same labels, which is how one of ours is known.
  const labels = [otlpLabel, { key: topic.kind, value: topic.name }];
  const { idempotent } = await api.createJournal({ journal_id: journalId, labels });
  const details = Object.entries({ agent: first.agent, cwd: first.cwd });
  const add = details.flatMap(([key, value]) => (value ? [{ key, value }] : []));
  if (!idempotent && add.length > 0) await api.changeLabels(journalId, { add });
  return journalId;
}

/** Entries cannot move, so a trace's own journal gets the label of the conversation that it turned out to be part of. */
export async function linkTrace({ api }: Sender, traceId: string, conversation: string): Promise<void> {
  const journalId = journalIdOf({ kind: "trace", name: traceId });
  try {
    await api.changeLabels(journalId, { add: [{ key: "session", value: conversation }] });
  } catch (error) {
    if (!hasCode(error, "forbidden", "not_found", "gone", "journal_closed", "storage_full")) throw error;
  }
}
