// How a line of a program's log reads as a step.
import { parseLoosely, textAt } from "../agents/event-members.js";
import { messageKeyOf, routineKeys } from "../agents/log/log-record.js";
import { withoutEscapes } from "../agents/terminal-escapes.js";
import { isJsonObject, type Json } from "../core/json/json.js";
import { type RunEntry, subjectsOf } from "./run-entry.js";
import { membersLine, oneLine, plainLine } from "./step-text.js";

const maxReadChars = 4096;

/** Its level, and then its message with whatever else it says. */
export function logStep(entry: RunEntry, summary: Json): { label: string; text: string } {
  const label = oneLine(subjectsOf(entry, "level")[0] ?? entry.type);
  if (!isJsonObject(summary)) return { label, text: plainLine(entry, summary) };
  // A record that repeats a key is kept as text.
  const record = parseLoosely(textAt(summary.message)?.slice(0, maxReadChars) ?? "");
  const members = record && Object.keys(summary).length === 1 ? record : summary;
  const messageKey = messageKeyOf(members);
  const message = messageKey === undefined ? "" : (members[messageKey] as string).slice(0, maxReadChars);
  const others = Object.entries(members).filter(([key]) => key !== messageKey && !routineKeys.has(key));
  const subjects = entry.subjects.filter((subject) => !subject.startsWith("level:")).slice(0, 8);
  const parts = [message.trim(), membersLine(Object.fromEntries(others)), subjects.join(" ")];
  return { label, text: oneLine(withoutEscapes(parts.filter(Boolean).join("  ") || membersLine(members))) };
}
