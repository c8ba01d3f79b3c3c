// Events that are each stored once. Their keys are rows among the idempotency keys, and last as long.
import { hash } from "node:crypto";
import type { KeyedEvent } from "../../core/api.js";
import type { EntryDraft } from "../../core/entry/entry-draft.js";
import { redactedMark } from "../../core/secrets/spans.js";
import type { RequestRow } from "../../store/tables/request-rows.js";
import type { Keyring } from "../keyring.js";
import type { ChainExtension } from "./chain-extension.js";
import { fingerprinter, type PreparedAppend } from "./prepare-append.js";

/** No idempotency key has this character, so none can pass for an event's. */
const keyPrefix = "=";
const timeChars = 9;
const hashChars = 22;

export interface DraftedEvent {
  /** As it is stored. */
  key: string;
  drafts: EntryDraft[];
}

export function draftedEvents(
  events: readonly KeyedEvent[],
  { drafts, caller }: PreparedAppend,
  keyring: Keyring,
): DraftedEvent[] {
  const fingerprint = fingerprinter(caller.tenantId, () => keyring.current("fingerprint").secret);
  let taken = 0;
  return events.map(({ key, timeMs, entryCount }) => {
    const own = drafts.slice(taken, taken + entryCount);
    taken += entryCount;
    // Beside the rest of its event, a plain hash would let a reader of the database test guesses at the secret.
    const safeKey = own.some(hasLostSecret) ? fingerprint(key, "") : key;
    const digest = hash("sha256", `${caller.tenantId} ${safeKey}`, "base64url").slice(0, hashChars);
    // With the time first, a commit's keys share a few pages of the table.
    return { key: keyPrefix + timeMs.toString(36).padStart(timeChars, "0") + digest, drafts: own };
  });
}

/** The row of the event that was added last. */
export function rowOfEvent({ key, drafts }: DraftedEvent, { next, observedMs }: ChainExtension): RequestRow {
  return {
    append_id: key,
    journal_key: next.journal_key,
    request_hash: "",
    first_seq: next.head_seq - drafts.length + 1,
    last_seq: next.head_seq,
    created_at: observedMs,
  };
}

function hasLostSecret({ summary, artifactRefs }: EntryDraft): boolean {
  return summary.includes(redactedMark) || artifactRefs.some((ref) => ref.redacted);
}
