import { withoutEscapes } from "../terminal-escapes.js";

/** The type of every line of a log. Its level is the subject `level:`. */
export const logType = "log";

/** From the least severe to the most. */
const levels = ["trace", "debug", "info", "warn", "error", "fatal"] as const;
export type Level = (typeof levels)[number];

const spellings: Record<Level, string> = {
  trace: "trace trc trce silly finest finer",
  debug: "debug dbg dbug debu verbose vrb fine",
  info: "info inf information informational notice http success",
  warn: "warn warning wrn",
  error: "error err erro eror severe fail exception",
  fatal: "fatal ftl fata critical crit alert emerg emergency panic dpanic",
};
const levelsByName = new Map(levels.flatMap((level) => spellings[level].split(" ").map((name) => [name, level])));

/** For each level from trace up, the least number that means it. */
export type Scale = readonly number[];

export const pinoScale: Scale = [10, 20, 30, 40, 50, 60];
export const pythonScale: Scale = [1, 10, 20, 30, 40, 50];
export const openTelemetryScale: Scale = [1, 5, 9, 13, 17, 21];

/** Syslog counts the other way, from 0 to 7. */
const syslogLevels: readonly Level[] = ["fatal", "fatal", "fatal", "error", "warn", "info", "info", "debug"];

export function levelNamed(name: string): Level | undefined {
  // Go's slog says ERROR+2 for what lies between two levels.
  const word = withoutEscapes(name.slice(0, 64))
    .trim()
    .toLowerCase()
    .replace(/[+-]\d+$|\d$/, "");
  return levelsByName.get(word);
}

/** No scale goes up to 100, so such a number is on another one. */
export function levelOnScale(number: number, scale: Scale): Level | undefined {
  return number < 100 ? levels[scale.findLastIndex((least) => number >= least)] : undefined;
}

export function syslogLevel(number: number): Level | undefined {
  return syslogLevels[number];
}

export function mostSevere(found: readonly (Level | undefined)[]): Level | undefined {
  return levels.findLast((level) => found.includes(level));
}
