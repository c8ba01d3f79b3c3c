import { JournalError, quote } from "../errors.js";
import { isJsonObject, type JsonObject } from "../json/json.js";
import { tooLarge } from "../limits.js";
import type { Identity } from "../schemas/basics.js";
import { type Source, sources } from "./source.js";

/** Only the service writes entries whose types start with this. */
export const controlTypePrefix = "journal.control.";

export function invalid(message: string): JournalError {
  return new JournalError("validation_failed", message);
}

export function isAbsent(value: unknown): value is null | undefined {
  return value === undefined || value === null;
}

export function requireString(value: unknown, what: string): string {
  if (typeof value === "string") return value;
  throw invalid(isAbsent(value) ? `${what} is missing` : `${what} must be a string`);
}

/** An object with no members but the `allowed` ones, since dropping the others would lose them silently. */
export function requireObject(value: unknown, what: string, allowed: readonly string[]): JsonObject {
  if (!isJsonObject(value)) throw invalid(`${what} must be an object with the members ${allowed.join(", ")}`);
  for (const key of Object.keys(value)) {
    if (!allowed.includes(key)) throw invalid(`${what} cannot have ${quote(key)}; it takes ${allowed.join(", ")}`);
  }
  return value;
}

export function optionalList(value: unknown, what: string): unknown[] {
  if (isAbsent(value)) return [];
  if (Array.isArray(value)) return value;
  throw invalid(`${what} must be a list`);
}

/** Free text, kept as written. Empty means absent. */
export function optionalText(value: unknown, what: string, maxCharacters: number): string | null {
  if (isAbsent(value) || value === "") return null;
  const text = requireString(value, what);
  if (text.length > maxCharacters && (text.length > 2 * maxCharacters || [...text].length > maxCharacters)) {
    throw tooLarge(what, maxCharacters, "characters");
  }
  return text.toWellFormed();
}

const namePattern = /^[a-z][a-z0-9_.-]*$/;
const maxStatusChars = 64;

/** A type, status, kind, subject type or label key. */
export function normalizeName(value: unknown, what: string, maxCharacters: number): string {
  const given = requireString(value, what);
  if (given.length <= maxCharacters && namePattern.test(given)) return given;
  const name = given.trim().toLowerCase();
  if (name.length > maxCharacters) throw tooLarge(what, maxCharacters, "characters");
  if (namePattern.test(name)) return name;
  throw invalid(`${what} ${quote(given)} must start with a letter and hold only letters, digits, "_", "." and "-"`);
}

/** The normal form of a valid status, and null for any other value. */
export function asStatus(value: unknown): string | null {
  if (typeof value !== "string") return null;
  const name = value.trim().toLowerCase();
  return name.length <= maxStatusChars && namePattern.test(name) ? name : null;
}

export const normalizeType = (value: unknown): string => normalizeName(value, "type", 128);
export const normalizeStatus = (value: unknown): string => normalizeName(value, "status", maxStatusChars);
export const normalizeKind = (value: unknown): string => normalizeName(value, "kind", 64);

export function normalizeSource(value: unknown): Source {
  const name = requireString(value, "source").trim().toLowerCase();
  const source = sources.find((known) => known === name);
  if (source) return source;
  throw invalid(`source ${quote(name)} must be one of ${sources.join(", ")}`);
}

export function normalizeActor(value: unknown): Identity | null {
  if (isAbsent(value)) return null;
  const actor = requireObject(value, "actor", ["type", "id"]);
  const type = optionalText(actor.type, "actor.type", 64) ?? "";
  const id = optionalText(actor.id, "actor.id", 255) ?? "";
  return type === "" && id === "" ? null : { id, type };
}

/** The form in which searches name an actor. */
export function actorName(actor: Identity): string {
  return `${actor.type}:${actor.id}`;
}
