// Where loggers put a record's level, time and message. Each list has the likeliest name first.
import { isJsonObject, type Json, JsonNumber, type JsonObject } from "../../core/json/json.js";
import { objectAt, textAt } from "../event-members.js";
import {
  type Level,
  levelNamed,
  levelOnScale,
  mostSevere,
  openTelemetryScale,
  pinoScale,
  pythonScale,
  syslogLevel,
} from "./log-levels.js";
import { logTime } from "./log-times.js";

const levelKeys = (
  "level levelname severity log.level lvl loglevel log_level logLevel level_name levelName severityText severity_text " +
  "Level LEVEL LogLevel Severity SeverityText @l @level"
).split(" ");
const timeKeys = (
  "time timestamp @timestamp ts created asctime datetime t @t timeMillis timeUnixNano " +
  "Time Timestamp __REALTIME_TIMESTAMP"
).split(" ");
const messageKeys = "msg message event @m @mt @message short_message Message MESSAGE body text log".split(" ");

/** What a number means under each name. */
const numberReaders: Record<string, (number: number) => Level | undefined> = {
  level: (number) => levelOnScale(number, pinoScale),
  levelno: (number) => levelOnScale(number, pythonScale),
  severityNumber: (number) => levelOnScale(number, openTelemetryScale),
  severity_number: (number) => levelOnScale(number, openTelemetryScale),
  PRIORITY: syslogLevel,
};
const numberKeys = Object.entries(numberReaders);

/** The members that say no more than a record's level and time do, or that are the same on all its neighbours. */
export const routineKeys: ReadonlySet<string> = new Set([...levelKeys, ...timeKeys, "levelno", "pid", "hostname", "v"]);

/** Of several members that name a level the most severe counts, so that no other can hide an error. */
export function levelOf(given: JsonObject): Level | undefined {
  const record = unwrapped(given);
  const names = [...levelKeys.map((key) => record[key]), objectAt(record.log).level];
  const found = names.map((name) => namedBy(isJsonObject(name) ? (name.name ?? name.label) : name));
  for (const [key, read] of numberKeys) found.push(read(numberIn(record[key])));
  // GELF, which this member marks, has syslog's numbers.
  if (record.short_message !== undefined) found.push(syslogLevel(numberIn(record.level)));
  // Datadog calls the level a status.
  return mostSevere(found) ?? namedBy(record.status);
}

export function timeOf(given: JsonObject): number | undefined {
  const record = unwrapped(given);
  for (const key of timeKeys) {
    const value = record[key];
    const ms = logTime(isJsonObject(value) ? (value.timestamp ?? value.$date) : value);
    if (ms !== undefined) return ms;
  }
  return undefined;
}

/** The name of the member that holds the message. */
export function messageKeyOf(record: JsonObject): string | undefined {
  return messageKeys.find((key) => textAt(record[key]));
}

/** loguru puts its record beside the text that it made of it. */
function unwrapped(given: JsonObject): JsonObject {
  const record = objectAt(given.record);
  return typeof given.text === "string" && isJsonObject(record.level) ? record : given;
}

function namedBy(value: Json | undefined): Level | undefined {
  return typeof value === "string" ? levelNamed(value) : undefined;
}

function numberIn(value: Json | undefined): number {
  if (typeof value === "number") return value;
  const isDigits = value instanceof JsonNumber || (typeof value === "string" && /^\d{1,3}$/.test(value));
  return isDigits ? Number(String(value)) : Number.NaN;
}
