import { createHash } from "node:crypto";
import type { AppendRequest, Identity, Source } from "../journal/api.js";
import { checkBatch } from "../journal/batching.js";
import { type EntryDraft, normalizeEntry } from "../journal/entry-draft.js";
import { blamingEntry, JournalError } from "../journal/errors.js";
import { checkIdempotencyKey } from "../journal/ids.js";
import { parseJson } from "../journal/json.js";

/** A request that is valid, whatever the state of its journal. */
export interface PreparedAppend {
  key: string;
  drafts: EntryDraft[];
  writer: Identity;
  source: Source;
  /** Covers the entries, the writer and the source: a key is a replay only when all three repeat. */
  requestHash: string;
  sizeBytes: number;
}

export function prepareAppend(
  request: AppendRequest,
  writer: Identity,
  checkSource: (source: Source) => void,
): PreparedAppend {
  const { entries } = request;
  checkIdempotencyKey(request.idempotencyKey);
  const sizeBytes = checkBatch(entries);

  let source: Source | undefined;
  const drafts = entries.map((text, entryIndex) =>
    blamingEntry(entryIndex, () => {
      const draft = normalizeEntry(parseJson(text));
      const claimed = claimedSource(draft, request.source);
      if (claimed !== source) checkSource(claimed);
      source ??= claimed;
      if (claimed === source) return draft;
      throw new JournalError(
        "validation_failed",
        `a request has one source, but this one has ${source} and ${claimed}`,
      );
    }),
  );
  return {
    key: request.idempotencyKey,
    drafts,
    writer,
    source: source as Source,
    requestHash: hashRequest(drafts, writer, source),
    sizeBytes,
  };
}

function claimedSource(draft: EntryDraft, requestSource: Source | undefined): Source {
  const claimed = draft.source ?? requestSource ?? "self_reported";
  if (requestSource === undefined || claimed === requestSource || claimed === "self_reported") return claimed;
  throw new JournalError(
    "forbidden",
    `the entry claims source ${claimed}, but its writer was started as ${requestSource}`,
  );
}

function hashRequest(drafts: readonly EntryDraft[], writer: Identity, source: Source | undefined): string {
  const fields = drafts.map((draft) => [
    draft.type,
    draft.schemaVersion,
    draft.status,
    draft.occurredMs,
    draft.actor,
    draft.parentEntryId,
    draft.correlationId,
    draft.subjects,
  ]);
  return createHash("sha256")
    .update(JSON.stringify([writer.type, writer.id, source, fields]))
    .update(drafts.map((draft) => draft.summary).join("\n"))
    .digest("base64url")
    .slice(0, 22);
}
