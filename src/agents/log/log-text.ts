// Finds the level and the time of a line that is not a sound JSON object.
import { type JsonObject, setMember } from "../../core/json/json.js";
import { withoutEscapes } from "../terminal-escapes.js";
import { type Level, levelNamed } from "./log-levels.js";
import { levelOf, timeOf } from "./log-record.js";
import { timeAtStart } from "./log-times.js";

export interface LineFacts {
  level: Level | undefined;
  timeMs: number | undefined;
}

/** Only this much of a line is searched for named fields. */
const maxFieldChars = 4096;
/** A level comes after a time and a few names at most. A word further on is part of the message. */
const maxPrefixChars = 120;

const startsWithField = /^\s*(?:\{|[\w.@-]{1,40}=)/;
/** logfmt's `key=value`, and the `"key":value` of JSON that is cut short, repeats a key or is Python's `repr`. */
const field = /(?<![\w.@-])([\w.@-]{1,40})(?:=|["']: ?)(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s,}]*))/g;
/** A word that is no part of a path, a name or a value. */
const word = /(?<![\w/.=])[A-Za-z]{3,13}(?![\w/=]|\.\w|:\/)/g;
const endsPrefix = /^(?: *[:\]|>]|\t| - )/;
const onlyTime = /^[\s[]*\d[\d\s:.,/TZ+\]-]{7,}$/;
const glogPrefix = /^([IWEF])\d{4,8} \d\d:\d\d/;
const glogLevels: Record<string, Level> = { I: "info", W: "warn", E: "error", F: "fatal" };
/** The line of a stack trace that names what was thrown. */
const exception =
  /^(?:Exception in thread |(?:Uncaught |Caused by: )?[\w.$]{0,100}(?:Error|Exception)(?: \[\w+\])?(?::|$))/;

export function factsOfText(line: string): LineFacts {
  // The zero bytes are those of UTF-16 that has no byte order mark.
  const text = withoutEscapes(line.slice(0, maxFieldChars).replaceAll("\0", ""));
  const fields = fieldsOf(text);
  if (startsWithField.test(text)) return { level: levelOf(fields) ?? prefixLevel(text), timeMs: timeOf(fields) };
  return { level: prefixLevel(text) ?? levelOf(fields), timeMs: prefixTime(text) };
}

/** Of two fields with one name the first counts: a logger writes its own before those that it was given. */
function fieldsOf(text: string): JsonObject {
  const fields: JsonObject = {};
  for (const [, name = "", quoted, singleQuoted, bare = ""] of text.matchAll(field)) {
    if (!Object.hasOwn(fields, name)) setMember(fields, name, quoted ?? singleQuoted ?? bare);
  }
  return fields;
}

function prefixLevel(text: string): Level | undefined {
  const [, letter] = glogPrefix.exec(text) ?? [];
  if (letter) return glogLevels[letter];
  if (exception.test(text)) return "error";
  for (const { 0: name, index } of text.matchAll(word)) {
    if (index > maxPrefixChars) break;
    const level = levelNamed(name);
    if (level && standsAsLevel(name, text.slice(0, index), text.slice(index + name.length))) return level;
  }
  return undefined;
}

/** Tells `ERROR boom`, `[error] boom` and `error: boom` from a sentence that has the word. */
function standsAsLevel(name: string, before: string, after: string): boolean {
  // These say something else in capitals, as in "HTTP ERROR 500".
  const isAmbiguous = name === "HTTP" || name === "SUCCESS";
  return (name === name.toUpperCase() && !isAmbiguous) || endsPrefix.test(after) || onlyTime.test(before);
}

/** A time counts only at the start, or after the level. One further on may be anything, such as a deadline. */
function prefixTime(text: string): number | undefined {
  const [prefix = "", name] = /^[\s[]*(?:([A-Za-z]{3,13})[\s:|[\]-]+)?/.exec(text) ?? [];
  return name === undefined || levelNamed(name) ? timeAtStart(text.slice(prefix.length)) : undefined;
}
