import { type Grant, requireSource } from "../access/caller.js";
import { normalizeEntry } from "../core/entry/entry-draft.js";
import { JournalError } from "../core/errors.js";
import { type JsonObject, parseJson } from "../core/json/json.js";
import { maxJsonDepth } from "../core/limits.js";

/** A record with two of these is a stored line, perhaps an edited one. */
const storedMembers = ["entry_id", "prev_hash", "entry_hash"];

/** Throws unless the text is a new entry that a token with this grant may write. */
export function checkRecord(text: string, grant: Grant): void {
  const entry = parseJson(text, maxJsonDepth) as JsonObject;
  if (storedMembers.filter((name) => name in entry).length >= 2) {
    throw new JournalError("conflict", "this is a stored entry that was changed or moved; only appending is possible");
  }
  const { source } = normalizeEntry(entry);
  if (source) requireSource(grant, source);
}
