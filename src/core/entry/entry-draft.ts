import { canonicalJson } from "../json/canonical-json.js";
import { isJsonObject, type Json, JsonNumber, type JsonObject, setMember } from "../json/json.js";
import { missingType } from "../mistakes.js";
import type { Identity } from "../schemas/basics.js";
import type { ArtifactRef } from "../schemas/entry.js";
import { parseTime } from "../time.js";
import { normalizeArtifactRefs } from "./artifact.js";
import {
  asStatus,
  controlTypePrefix,
  invalid,
  isAbsent,
  normalizeActor,
  normalizeSource,
  normalizeType,
  optionalText,
  requireString,
} from "./fields.js";
import type { Source } from "./source.js";
import { normalizeSubjects } from "./subject.js";

/** What a client said, in normal form, before the service gives it a place in the chain. */
export interface EntryDraft {
  type: string;
  schemaVersion: number;
  status: string | null;
  occurredMs: number | null;
  actor: Identity | null;
  source: Source | null;
  parentEntryId: string | null;
  correlationId: string | null;
  subjects: string[];
  /** Canonical JSON. */
  summary: string;
  artifactRefs: ArtifactRef[];
}

const clientMembers = new Set([
  "type",
  "schema_version",
  "status",
  "occurred_at",
  "actor",
  "source",
  "parent_entry_id",
  "correlation_id",
  "subjects",
  "summary",
  "artifacts",
  "artifact_refs",
]);

export function goesToSummary(member: string, value: Json | undefined): boolean {
  return member === "summary" || isStray(member, value);
}

/** Many programs have a `status` of their own, such as 404. Refusing it would end their logging, so it is kept. */
function isStray(member: string, value: Json | undefined): boolean {
  return member === "status" ? !isBlank(value) && asStatus(value) === null : !clientMembers.has(member);
}

export function normalizeEntry(entry: Json): EntryDraft {
  if (!isJsonObject(entry)) throw invalid('an entry must be a JSON object, such as {"type":"note"}');
  if (isBlank(entry.type)) throw missingType(Object.keys(entry));
  const type = normalizeType(entry.type);
  if (type.startsWith(controlTypePrefix)) throw invalid(`types under ${controlTypePrefix} are reserved for journalfs`);
  return {
    type,
    schemaVersion: normalizeSchemaVersion(entry.schema_version),
    status: asStatus(entry.status),
    occurredMs: normalizeOccurredAt(entry.occurred_at),
    actor: normalizeActor(entry.actor),
    source: isBlank(entry.source) ? null : normalizeSource(entry.source),
    parentEntryId: optionalText(entry.parent_entry_id, "parent_entry_id", 64),
    correlationId: optionalText(entry.correlation_id, "correlation_id", 128),
    subjects: normalizeSubjects(entry.subjects),
    summary: canonicalJson(gatherSummary(entry)),
    artifactRefs:
      entry.artifacts || entry.artifact_refs ? normalizeArtifactRefs(entry.artifacts, entry.artifact_refs) : [],
  };
}

function isBlank(value: Json | undefined): boolean {
  return isAbsent(value) || value === "";
}

function normalizeOccurredAt(value: Json | undefined): number | null {
  if (isBlank(value)) return null;
  if (typeof value === "number" || value instanceof JsonNumber) {
    throw invalid(
      'occurred_at is a number, whose unit is unknown; write an RFC 3339 string such as "2026-05-11T08:01:00Z", ' +
        "or give the number another name to keep it in the summary",
    );
  }
  return parseTime(requireString(value, "occurred_at"), "occurred_at");
}

function normalizeSchemaVersion(value: Json | undefined): number {
  // drive9's clients send 0 for a version that was never set.
  if (isAbsent(value) || value === 0) return 1;
  if (typeof value === "number" && Number.isInteger(value) && value >= 1 && value < 2 ** 31) return value;
  throw invalid("schema_version must be a whole number from 1");
}

/** Members that have no place in the envelope move into the summary, so nothing is dropped. */
function gatherSummary(entry: JsonObject): Json {
  const given = entry.summary ?? null;
  const strays = Object.keys(entry).filter((key) => isStray(key, entry[key]));
  if (strays.length === 0) return given;
  const merges = given === null || (isJsonObject(given) && !strays.some((key) => Object.hasOwn(given, key)));
  const summary: JsonObject = merges ? { ...(given as JsonObject | null) } : { summary: given };
  for (const key of strays) setMember(summary, key, entry[key] as Json);
  return summary;
}
