import { invalid } from "../core/entry/fields.js";
import { normalizeCreateRequest } from "../core/entry/genesis.js";
import { formatLabel, labelsToMeta, parseLabel } from "../core/entry/label.js";
import type { JsonObject } from "../core/json/json.js";
import type { CreateRequest, JournalDraft, Label, LabelChange } from "../core/schemas/journal.js";
import type { SearchQuery } from "../core/schemas/search.js";
import type { Redactor } from "../core/secrets/redactor.js";

// These run before names are put in normal form. A name that held a secret then fails its pattern.

/** A client's create request, checked, redacted and in normal form. */
export async function draftJournal(redactor: Redactor, given: CreateRequest): Promise<JournalDraft> {
  const { checkCreateRequest } = await import("../core/schemas/check-requests.js");
  return normalizeCreateRequest(redactCreateRequest(redactor, checkCreateRequest(given)));
}

function redactCreateRequest(redactor: Redactor, request: CreateRequest): CreateRequest {
  const { meta, labels, ...rest } = request;
  const metaLabels = Object.entries(meta ?? {}).map(([key, value]) => ({ key, value }));
  return {
    ...(redactor.json(rest as JsonObject) as CreateRequest),
    meta: labelsToMeta(redactLabels(redactor, metaLabels)),
    labels: redactLabels(redactor, labels),
  };
}

export function redactLabelChange(redactor: Redactor, { add, remove }: LabelChange): LabelChange {
  return { add: redactLabels(redactor, add), remove: redactLabels(redactor, remove) };
}

function redactLabels(redactor: Redactor, labels: readonly Label[] | null | undefined): Label[] {
  return (labels ?? []).map(({ key, value }) => ({ key: redactor.text(key), value: redactor.namedText(key, value) }));
}

/** Filters change as what they look for did, so they still match. */
export function redactQuery(redactor: Redactor, query: SearchQuery): SearchQuery {
  const text = (value: string | undefined): string | undefined => value && redactor.text(value);
  const label = (pair: string): string => {
    const { key, value } = parseLabel(pair);
    return formatLabel({ key, value: redactor.namedText(key, value) });
  };
  // An actor's type and id were redacted apart, so the filter is cut at its first colon.
  const actor = (name: string | undefined): string | undefined =>
    name
      ?.split(/(?<=^[^:]{0,64}):/)
      .map(text)
      .join(":");
  return {
    ...query,
    subject: query.subject?.map((subject) => redactor.subject(subject)),
    meta: query.meta?.map(label),
    actor: actor(query.actor),
    journal_actor: actor(query.journal_actor),
    correlation_id: text(query.correlation_id),
    parent_entry_id: text(query.parent_entry_id),
  };
}

/** For a name that is stored as it is, and would mean something else if it were changed. */
export function refuseSecret(redactor: Redactor, name: string, what: string): void {
  if (redactor.spans(name).length > 0)
    throw invalid(`${what} looks like a secret, and would be stored as it is: choose another`);
}
