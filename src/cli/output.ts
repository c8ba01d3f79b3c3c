import { once } from "node:events";

// Controls but tab and newline, and the marks that reorder text.
// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const unsafeOnTerminal = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
const progressIntervalMs = 250;

/** Spells as JSON escapes whatever could act on a terminal. */
export function harmless(text: string): string {
  return text.replace(unsafeOnTerminal, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Users' text as one column of a line. */
export function column(text: string): string {
  return harmless(text).replaceAll("\n", "\\n").replaceAll("\t", "\\t");
}

/** A pipe or a file gets the exact bytes. */
export async function print(data: string | Buffer): Promise<void> {
  if (!process.stdout.write(process.stdout.isTTY ? harmless(data.toString()) : data))
    await once(process.stdout, "drain");
}

export function printJson(value: unknown): Promise<void> {
  return print(`${JSON.stringify(value)}\n`);
}

export function say(message: string): void {
  process.stderr.write(`journal: ${harmless(message)}\n`);
}

/** While `work` runs, keeps a line on a terminal up to date. */
export async function withProgress<Result>(describe: () => string, work: () => Promise<Result>): Promise<Result> {
  if (!process.stderr.isTTY) return work();
  const startedMs = performance.now();
  const clearLine = "\r\x1b[K";
  const timer = setInterval(() => {
    process.stderr.write(`${clearLine}${column(describe())} (${Math.round((performance.now() - startedMs) / 1000)} s)`);
  }, progressIntervalMs);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    if (performance.now() - startedMs >= progressIntervalMs) process.stderr.write(clearLine);
  }
}
