import { withoutEscapes } from "../../agents/terminal-escapes.js";

const maxGistChars = 200;
/** An error is told near the start of a long output, or near its end. */
const maxEndChars = 32 * 1024;
const maxLineChars = 500;

/** Lines that say only that something failed, or where: the gist if there is nothing else. */
const framing = [
  /^(?:Error: )?(?:Exit code:?|exit status|(?:Process|Command) (?:exited|failed) with (?:exit )?code:?) -?\d+\.?$/i,
  /^(?:Traceback \(most recent call last\)|During handling of|The above exception was|Stack (?:back)?trace:)/,
  /^(?:at |File "|from \S+:\d+|node:internal|Node\.js v\d|note: |hint: |help: |warning: |goroutine \d|(?:throw|raise) )/i,
  /^npm (?:ERR!|error|warn)(?:$| (?:code|errno|syscall|path|A complete log) )/,
  /^(?:g?make(?:\[\d+\])?: (?:\*\*\* \[|Leaving|Entering)|error: (?:could not compile|aborting due|test failed))/,
  /^(?:<\/?\w+>|[^\p{L}\p{N}]*|[=_⎯-]{3}.*[=_⎯-]{3})$/u,
  /^(?:[✓✔√]|ok |PASS\b|--- PASS)|\.\.\. ok$/,
];

/** Signs of the telling line, from the surest to the weakest. The first line with the surest sign is the gist. */
const signs = [
  /^(?:Uncaught |Exception in thread "[^"]*" |E\s+)?[\w.$]{0,100}(?:Error|Exception)(?: \[\w+\])?: \S|^E {2,}\S/,
  /(?:^|[:)-] )(?:fatal(?: error)?|error(?:\[\w+\]| TS\d+)?|panic): \S|panicked at |^npm (?:ERR!|error) |^\d+:\d+\s+error /i,
  /^(?:FAIL(?:ED)?\b.|--- FAIL|not ok |[✗✖×●] |CONFLICT |ERROR\b)|: \*\*\* /,
  /not found|no such |denied|refused|rejected|prevents you|not permitted|timed out|segmentation fault|does not exist/i,
  /(?<!\b(?:0|no) )\b(?:errors?|fail(?:ed|ures?|s)?|cannot|can't|could not|unable to|invalid|unknown|undefined|missing|expected)\b(?![:=] ?0\b)/i,
];

/** The line of a failed call's output that best says what went wrong. */
export function gistOf(output: string): string {
  const lines = linesOf(output);
  const telling = lines.filter((line) => !framing.some((pattern) => pattern.test(line)));
  const gist = endOfTraceback(output) ?? lineWithSign(telling) ?? telling.at(-1) ?? lines[0] ?? "";
  if (gist.length <= maxGistChars) return gist;
  return `${gist.slice(0, maxGistChars - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

function linesOf(output: string): string[] {
  const isLong = output.length > 2 * maxEndChars;
  const text = isLong ? `${output.slice(0, maxEndChars)}\n${output.slice(-maxEndChars)}` : output;
  const lines = withoutEscapes(text).split(/[\r\n]+/);
  const cleaned = lines.map((line) =>
    line
      .trim()
      .slice(0, maxLineChars)
      .replace(/\p{Cc}+/gu, " ")
      .trim(),
  );
  return cleaned.filter((line) => line !== "");
}

/** Python prints the exception after its frames, and the one that ended the program last. */
function endOfTraceback(output: string): string | undefined {
  const text = withoutEscapes(output.slice(-maxEndChars));
  const startAt = text.lastIndexOf("Traceback (most recent call last):");
  const line = startAt < 0 ? undefined : /\n(\S[^\n]*)/.exec(text.slice(startAt))?.[1];
  return line === undefined ? undefined : linesOf(line)[0];
}

function lineWithSign(lines: readonly string[]): string | undefined {
  for (const sign of signs) {
    const index = lines.findIndex((line) => sign.test(line));
    const [line, next] = [lines[index], lines[index + 1]];
    // A line that ends with a colon only leads to what it has to say.
    if (line !== undefined) return line.endsWith(":") && next !== undefined ? `${line} ${next}` : line;
  }
  return undefined;
}
