import { spillName } from "../core/entry/artifact.js";
import { checkBatch } from "../core/entry/batch-limits.js";
import type { EntryDraft } from "../core/entry/entry-draft.js";
import { spooledSubject } from "../core/entry/subject.js";
import { blamingEntry } from "../core/errors.js";
import { formatTime } from "../core/time.js";
import type { Prepared } from "../service/append/prepare-append.js";

export interface StampedEntry {
  text: string;
  byteLength: number;
  /** The hashes of its artifacts. */
  attachments: string[];
}

/** Valid, redacted entries as a client would write them, marked as spooled, and with a time. */
export function stampEntries({ append, spills }: Prepared, writtenMs: number): StampedEntry[] {
  const writtenAt = formatTime(writtenMs);
  const largeSummaries = spills.values();
  return append.drafts.map((draft, index) => {
    // Only the server may make an artifact of a large summary, so it gets the summary whole.
    const artifacts = draft.artifactRefs.filter(({ name }) => name !== spillName);
    const isSpilled = artifacts.length < draft.artifactRefs.length;
    const summary = isSpilled ? String(largeSummaries.next().value) : draft.summary;
    const envelope = JSON.stringify(envelopeOf(draft, writtenAt, artifacts));
    const text = `${envelope.slice(0, -1)},"summary":${summary}}`;
    const byteLength = blamingEntry(index, () => checkBatch([text]));
    return { text, byteLength, attachments: artifacts.map(({ hash }) => hash) };
  });
}

function envelopeOf(draft: EntryDraft, writtenAt: string, artifacts: EntryDraft["artifactRefs"]): object {
  return {
    type: draft.type,
    schema_version: draft.schemaVersion === 1 ? undefined : draft.schemaVersion,
    status: draft.status ?? undefined,
    occurred_at: draft.occurredMs === null ? writtenAt : formatTime(draft.occurredMs),
    actor: draft.actor ?? undefined,
    parent_entry_id: draft.parentEntryId ?? undefined,
    correlation_id: draft.correlationId ?? undefined,
    subjects: [...draft.subjects, spooledSubject],
    artifacts: artifacts.length > 0 ? artifacts : undefined,
  };
}
