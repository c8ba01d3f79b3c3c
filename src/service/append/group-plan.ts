import { closedError, JournalError, notFoundError, quote } from "../../core/errors.js";
import type { AppendResult } from "../../core/schemas/entry.js";
import type { Write } from "../../store/database.js";
import { EntryRows } from "../../store/tables/entry-rows.js";
import type { JournalState } from "../../store/tables/journal-rows.js";
import { insertRequests, type RequestRow } from "../../store/tables/request-rows.js";
import type { AttachmentCheck } from "./attachment-check.js";
import { ChainExtension } from "./chain-extension.js";
import { type DraftedEvent, rowOfEvent } from "./keyed-events.js";
import type { PreparedAppend } from "./prepare-append.js";

export interface QueuedAppend extends PreparedAppend {
  journalId: string;
  /** As it was when this process looked it up. After a restore it may be another journal's, or nobody's. */
  journalKey: number;
  /** The drafts again, where each event among them has a key of its own. */
  events?: DraftedEvent[] | undefined;
  furtherKeys?: readonly string[] | undefined;
}

/** A request that was committed before, with the head that it left. */
export interface KnownRequest extends RequestRow {
  head_hash: string;
}

export interface GroupPlan {
  writes: Write[];
  /** One for each request, in order. They hold only once the writes are committed. */
  outcomes: (AppendResult | JournalError)[];
  /** One for each journal, also if it got no entries. */
  extensions: ChainExtension[];
}

/** Decides each request of a group on its own, given the journals' heads and the keys already used. */
export function planGroup(
  group: readonly QueuedAppend[],
  states: readonly JournalState[],
  known: readonly KnownRequest[],
  attachments: ReadonlyMap<QueuedAppend, AttachmentCheck> = new Map(),
  storedEvents: Set<string> = new Set(),
): GroupPlan {
  const rows = new EntryRows();
  const extensions = new Map(states.map((state) => [state.journal_key, new ChainExtension(state, rows)]));
  const requests = new Map(known.map((request) => [`${request.journal_key} ${request.append_id}`, request]));
  const added: RequestRow[] = [];
  const otherWrites: Write[] = [];
  const isStored = (event: DraftedEvent): boolean => event.knownKeys.some((key) => storedEvents.has(key));

  const outcomes = group.map((append) => {
    const extension = extensions.get(append.journalKey);
    if (!extension || !isTargetOf(append, extension.next)) return notFoundError(append.journalId);
    const journal = extension.next;
    const name = `${append.journalKey} ${append.key}`;
    // A replay is answered first: its entries were accepted before any close.
    const earlier = requests.get(name);
    if (earlier?.request_hash === append.requestHash) return resultOf(journal, earlier, true);
    if (earlier)
      return new JournalError("conflict", `idempotency key ${quote(append.key)} was used for a different request`);
    const isRepeat = append.events?.every(isStored);
    if (isRepeat) return resultSince(journal.head_seq, journal, append.key);
    if (journal.closed_at !== null) return closedError(journal.journal_id);
    const attachment = attachments.get(append) ?? [];
    if (attachment instanceof JournalError) return attachment;

    otherWrites.push(...attachment);
    if (append.events) {
      const seqBefore = journal.head_seq;
      for (const event of append.events) {
        if (isStored(event)) continue;
        storedEvents.add(event.key);
        extension.add(event.drafts, append.caller.writer, append.source);
        added.push(rowOfEvent(event, extension));
      }
      return resultSince(seqBefore, journal, append.key);
    }
    extension.add(append.drafts, append.caller.writer, append.source);
    const request = {
      append_id: append.key,
      journal_key: append.journalKey,
      request_hash: append.requestHash,
      first_seq: journal.head_seq - append.drafts.length + 1,
      last_seq: journal.head_seq,
      created_at: extension.observedMs,
      head_hash: journal.head_hash,
    };
    // A further key has no request of its own to be a replay of, so any use of it is a conflict.
    const further = (append.furtherKeys ?? []).map((key) => ({ ...request, append_id: key, request_hash: "" }));
    for (const row of [request, ...further]) {
      requests.set(`${row.journal_key} ${row.append_id}`, row);
      added.push(row);
    }
    return resultOf(journal, request, false);
  });

  // Heads go first and in key order: they take the locks, and fail before any other work is done.
  const all = [...extensions.values()].sort((a, b) => a.next.journal_key - b.next.journal_key);
  const heads = all.filter((extension) => !extension.isEmpty).map((extension) => extension.headWrite());
  const writes = added.length === 0 ? [] : [...heads, insertRequests(added), ...rows.inserts(), ...otherWrites];
  return { writes, outcomes, extensions: all };
}

/** The journal's key was looked up earlier. The journal may have been deleted since, or the key be another's. */
function isTargetOf(append: QueuedAppend, journal: JournalState): boolean {
  const isSame = journal.journal_id === append.journalId && journal.tenant_id === append.caller.tenantId;
  return isSame && journal.absence === null;
}

function resultOf(journal: JournalState, request: KnownRequest, idempotent: boolean): AppendResult {
  return {
    journal_id: journal.journal_id,
    append_id: request.append_id,
    first_seq: request.first_seq,
    last_seq: request.last_seq,
    count: request.last_seq - request.first_seq + 1,
    head_hash: request.head_hash,
    idempotent,
  };
}

/** For an append of events, which adds only those that are new. */
function resultSince(seqBefore: number, journal: JournalState, appendId: string): AppendResult {
  return {
    journal_id: journal.journal_id,
    append_id: appendId,
    first_seq: seqBefore + 1,
    last_seq: journal.head_seq,
    count: journal.head_seq - seqBefore,
    head_hash: journal.head_hash,
    idempotent: journal.head_seq === seqBefore,
  };
}
