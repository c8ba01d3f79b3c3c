import { spooledSubject } from "../core/entry/subject.js";
import { isJsonObject, type Json } from "../core/json/json.js";
import type { Entry } from "../core/schemas/entry.js";

/** When an entry occurred, and how that is known: the event said so, it arrived then, or it is only a stand-in. */
export interface Timing {
  ms: number;
  basis: "stated" | "arrival" | "none";
}

export function timingOf({ occurred_at, observed_at, source, subjects, summary }: Entry): Timing {
  const ms = Date.parse(occurred_at);
  // A spool gives the time of arrival to an entry that has none, and leaves no sign of whether it did.
  const mayBeArrival = occurred_at === observed_at || subjects.includes(spooledSubject);
  if (mayBeArrival) return { ms, basis: source === "imported" ? "none" : "arrival" };
  // A Claude Code message with no time of its own was given that of the event before it.
  const isInherited =
    isJsonObject(summary) &&
    summary.message !== undefined &&
    summary.type !== undefined &&
    summary.timestamp === undefined;
  return { ms, basis: isInherited ? "none" : "stated" };
}

/** Two entries that arrived in one commit were written together, which says nothing of how long their call took. */
export function measuredMs(start: Timing, end: Timing): number | undefined {
  if (start.basis === "none" || start.basis !== end.basis || end.ms < start.ms) return undefined;
  return start.basis === "arrival" && start.ms === end.ms ? undefined : end.ms - start.ms;
}

/** No real duration is longer than the times that an entry can have. */
const maxStatedMs = 1e13;

/** The duration that an entry's own summary gives. */
export function statedMs({ event, nth }: { event: Json; nth: number }): number | undefined {
  const ms = nth === 0 && isJsonObject(event) ? event.duration_ms : undefined;
  return typeof ms === "number" && ms >= 0 && ms < maxStatedMs ? ms : undefined;
}
