import { type Logger, pino } from "pino";

/** JSON lines on stderr, written at once so that a crash loses none. */
export function createLog(): Logger {
  return pino({ level: process.env.JOURNAL_LOG_LEVEL ?? "info" }, process.stderr);
}
