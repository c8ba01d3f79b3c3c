import { JournalError } from "../errors.js";
import { canonicalDocument, sha256 } from "../hashing.js";
import { checkChosenJournalId, newId } from "../ids.js";
import type { Identity } from "../schemas/basics.js";
import type { CreateRequest, Genesis, JournalDraft } from "../schemas/journal.js";
import { formatTime } from "../time.js";
import { normalizeActor, normalizeKind, normalizeSource, optionalText } from "./fields.js";
import { labelsToMeta, normalizeLabels } from "./label.js";
import { normalizeRetention } from "./retention.js";

export const formatVersion = 1;

export function normalizeCreateRequest(request: CreateRequest): JournalDraft {
  if (request.source && normalizeSource(request.source) !== "self_reported") {
    throw new JournalError("forbidden", "a journal's own metadata is always self_reported; set source on its entries");
  }
  // drive9's clients send an empty id to have one made up.
  const journalId = request.journal_id?.trim() ? request.journal_id : newId("jrn");
  checkChosenJournalId(journalId);
  const metaLabels = Object.entries(request.meta ?? {}).map(([key, value]) => ({ key, value }));
  return {
    journal_id: journalId,
    kind: normalizeKind(request.kind || "agent"),
    title: optionalText(request.title, "title", 255),
    actor: normalizeActor(request.actor),
    labels: normalizeLabels([...metaLabels, ...(request.labels ?? [])]),
    retention: normalizeRetention(request.retention),
  };
}

export function createHashOf({ journal_id, kind, title, actor, labels, retention }: JournalDraft): string {
  return sha256(canonicalDocument({ journal_id, kind, title, actor, labels, retention }));
}

export function buildGenesis(draft: JournalDraft, tenantId: string, writer: Identity, createdMs: number): Genesis {
  return {
    ...draft,
    format: formatVersion,
    tenant_id: tenantId,
    created_at: formatTime(createdMs),
    meta: labelsToMeta(draft.labels),
    source: "self_reported",
    writer,
  };
}
