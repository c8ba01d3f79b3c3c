import { invalid } from "../core/entry/fields.js";
import type { Source } from "../core/entry/source.js";
import { JsonNumber } from "../core/json/json.js";
import { maxJsonDepth, tooLarge } from "../core/limits.js";
import type { Identity } from "../core/schemas/basics.js";
import type { ArtifactRef } from "../core/schemas/entry.js";

/** An entry to append. A member that is not named here goes into its summary. */
export interface NewEntry {
  type: string;
  /** What is not a valid status, such as 404, goes into the summary. */
  status?: unknown;
  subjects?: readonly string[];
  summary?: unknown;
  occurred_at?: string | Date;
  actor?: Identity;
  correlation_id?: string;
  parent_entry_id?: string;
  schema_version?: number;
  source?: Source;
  artifacts?: readonly ArtifactRef[];
  [member: string]: unknown;
}

/**
 * Like `JSON.stringify`, but a bigint or `JsonNumber` is written exactly, and nothing turns silently into null or
 * `{}`.
 */
export function entryText(value: unknown, depth = 0): string {
  if (typeof value === "bigint" || value instanceof JsonNumber) return String(value);
  if (value === null || value === undefined) return "null";
  if (typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return JSON.stringify(value);
  if (typeof value === "number") throw invalid(`JSON has no way to say ${value}`);
  if (typeof value !== "object") throw invalid(`JSON has no way to say a ${typeof value}`);
  if (depth >= maxJsonDepth) throw tooLarge("the nesting, or a cycle,", maxJsonDepth, "levels");
  if (value instanceof Date && Number.isNaN(value.getTime())) throw invalid("a Date in the entry is not valid");
  if ("toJSON" in value && typeof value.toJSON === "function") return entryText(value.toJSON(), depth + 1);
  if (Array.isArray(value)) return `[${Array.from(value, (item) => entryText(item, depth + 1)).join(",")}]`;
  if (value instanceof Error)
    return entryText({ ...value, name: value.name, message: value.message, stack: value.stack }, depth);
  if (Symbol.iterator in value)
    throw invalid(`JSON has no way to say a ${value.constructor.name}; pass an array or a plain object`);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  const memberTexts = members.map(([key, member]) => `${JSON.stringify(key)}:${entryText(member, depth + 1)}`);
  return `{${memberTexts.join(",")}}`;
}
