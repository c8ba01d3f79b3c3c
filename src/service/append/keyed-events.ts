// Events that are each stored once. Their keys are rows among the idempotency keys, and last as long.
import { hash } from "node:crypto";
import type { KeyedEvent } from "../../core/api.js";
import type { EntryDraft } from "../../core/entry/entry-draft.js";
import { redactedMark } from "../../core/secrets/spans.js";
import type { Reader } from "../../store/database.js";
import { findUsedKeys, type RequestRow } from "../../store/tables/request-rows.js";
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
  /** Also those that it would have got before the fingerprint key was rotated. */
  knownKeys: string[];
  drafts: EntryDraft[];
}

export function draftedEvents(
  events: readonly KeyedEvent[],
  { drafts, caller }: PreparedAppend,
  keyring: Keyring,
): DraftedEvent[] {
  const { tenantId } = caller;
  let taken = 0;
  return events.map((event) => {
    const own = drafts.slice(taken, taken + event.entryCount);
    taken += event.entryCount;
    // Beside the rest of its event, a plain hash would let a reader of the database test guesses at the secret.
    if (!own.some(hasLostSecret)) {
      const key = storedKey(event, tenantId);
      return { key, knownKeys: [key], drafts: own };
    }
    const key = storedKey(event, tenantId, keyring.current("fingerprint").secret);
    return { key, knownKeys: secretKeysOf(event, tenantId, keyring), drafts: own };
  });
}

/** Whether each event is stored, which this finds out without reading its entries. */
export async function areAllStored(
  reader: Reader,
  events: readonly KeyedEvent[],
  tenantId: string,
  keyring: Keyring,
): Promise<boolean> {
  const candidates = events.map((event) => [storedKey(event, tenantId), ...secretKeysOf(event, tenantId, keyring)]);
  const used = new Set(await findUsedKeys(reader, candidates.flat()));
  return candidates.every((keys) => keys.some((key) => used.has(key)));
}

/** One under each fingerprint key that there has been. */
function secretKeysOf(event: KeyedEvent, tenantId: string, keyring: Keyring): string[] {
  return keyring
    .idsHere("fingerprint")
    .map((id) => storedKey(event, tenantId, keyring.find("fingerprint", id)?.secret));
}

function storedKey({ key, timeMs }: KeyedEvent, tenantId: string, secret?: Buffer): string {
  const safeKey = secret ? fingerprinter(tenantId, () => secret)(key, "") : key;
  const digest = hash("sha256", `${tenantId} ${safeKey}`, "base64url").slice(0, hashChars);
  // With the time first, a commit's keys share a few pages of the table.
  return keyPrefix + timeMs.toString(36).padStart(timeChars, "0") + digest;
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
