import { formatTime } from "../../core/time.js";
import type { Fact } from "../facts.js";
import type { FormatDefinition } from "../format-definition.js";
import { decodedText, type UnparsedPart } from "../unparsed-text.js";
import { LogCutter } from "./log-cutter.js";
import { type Level, logType } from "./log-levels.js";
import { levelOf, timeOf } from "./log-record.js";
import { factsOfText } from "./log-text.js";

/** Any program's log. Each line is an entry, whatever it holds. */
export const logFormat: FormatDefinition = {
  origin: "log",
  hasPrompts: false,
  newMapping: () => (record) => [factAt(levelOf(record))],
  recognizes: () => false,
  timeOf,
  newCutter: () => new LogCutter(),
  entryOfText,
};

/** No level says that something worked, so no line is `ok`. */
function factAt(level: Level | undefined): Fact {
  const isError = level === "error" || level === "fatal";
  return { type: logType, status: isError ? "error" : undefined, subjects: level ? [`level:${level}`] : [] };
}

function entryOfText({ bytes, part }: UnparsedPart): { type: string; text: string } {
  const { encoding, text: message } = decodedText(bytes);
  const facts = part === undefined || part === 1 ? factsOfText(message) : undefined;
  const entry = {
    ...factAt(facts?.level),
    occurred_at: facts?.timeMs === undefined ? undefined : formatTime(facts.timeMs),
    summary: { message, part, encoding: encoding === "utf8" ? undefined : encoding },
  };
  return { type: logType, text: JSON.stringify(entry) };
}
