import { type Json, JsonNumber } from "../../core/json/json.js";
import { timeAt } from "../event-members.js";

/** Seconds from 2001 to 2128, and then any thousandths. No other unit has as many digits in those years. */
const epochTime = /^([1-4]\d{9})((?:\d{3}){0,3})(?:\.(\d+))?$/;
/** A zone must look like one, or a number that follows a time with no zone would pass for its offset. */
const zonedTime =
  /^(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d(?:[.,]\d+)?)(?: ?(?:Z|UTC|GMT)(?![\w+-])|(?: ?(?:UTC|GMT))? ?([+-](?:0\d|1[0-4]):?(?:00|30|45))(?![\w-])|([+-](?:0\d|1[0-4]))(?!\S))/;
const maxTimeChars = 64;

/** The moment that a log's member states. A time with no zone states none, since its writer's zone is unknown. */
export function logTime(value: Json | undefined): number | undefined {
  if (typeof value !== "string" && typeof value !== "number" && !(value instanceof JsonNumber)) return undefined;
  const text = String(value).slice(0, maxTimeChars);
  const isExponent = value instanceof JsonNumber && /e/i.test(text);
  const [, seconds, thousandths, fraction = ""] = epochTime.exec(isExponent ? String(Number(text)) : text) ?? [];
  if (seconds === undefined) return timeAtStart(text);
  // The digits are cut as text, since a double would round nanoseconds.
  return Number(seconds + (thousandths + fraction).padEnd(3, "0").slice(0, 3));
}

/** The date, time and zone with which a text begins. */
export function timeAtStart(text: string): number | undefined {
  const [, year, month, day, clock, offset, hours] = zonedTime.exec(text) ?? [];
  return clock === undefined ? undefined : timeAt(`${year}-${month}-${day}T${clock}${offset ?? hours ?? "Z"}`);
}
