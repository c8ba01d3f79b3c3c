// Node reads arguments, variables and paths as UTF-8, and turns any other byte into U+FFFD. Nor can it pass such a byte
// to a child. So the real bytes are taken from /proc, travel as escapes, and a shell puts them back.

import { isUtf8 } from "node:buffer";
import { readFileSync, readlinkSync } from "node:fs";
import { hasProc } from "../../store/proc-folder.js";

const mark = "journalfs-bytes:";

/** Its first word names the variables to restore. The "x" keeps a newline at the end. */
const restoreInShell = `
restore() { word=$(printf %bx "\${1#${mark}}"); word=\${word%x}; }
for name in $1; do eval "restore \\"\\$$name\\"; $name=\\$word"; done
shift
for word do
  case $word in ${mark}*) restore "$word" ;; esac
  shift; set -- "$@" "$word"
done
exec "$@"`;

export interface Invocation {
  words: readonly string[];
  /** Their names must be plain. */
  variables: Record<string, string>;
}

/** Whether one of the texts may have lost a byte that can be put back. */
export function mayLackBytes(texts: readonly (string | undefined)[]): boolean {
  return hasProc && texts.some((text) => text?.includes("\uFFFD"));
}

/** The same invocation, in which each of our arguments, our assignments and our folder has the bytes that we were given. */
export function withExactBytes({ words, variables }: Invocation): Invocation {
  if (!mayLackBytes([...words, ...Object.values(variables)])) return { words, variables };
  const escapeWord = escaper([readlinkSync("/proc/self/cwd", "buffer"), ...listIn("/proc/self/cmdline")]);
  const escapeValue = escaper(listIn("/proc/self/environ"));
  const escapedWords = words.toReversed().map(escapeWord).reverse();
  const escaped = Object.entries(variables).map(([name, value]) => [name, escapeValue(value)] as const);
  const names = escaped.filter(([name, value]) => value !== variables[name]).map(([name]) => name);
  return {
    words: ["sh", "-c", restoreInShell, "restore", names.join(" "), ...escapedWords],
    variables: Object.fromEntries(escaped),
  };
}

/** Different bytes can read as the same text. Each call takes the last of those that are left, or else the first again. */
function escaper(originals: readonly Buffer[]): (text: string) => string {
  const byText = new Map<string, Buffer[]>();
  for (const bytes of originals) {
    const alike = byText.get(bytes.toString()) ?? [];
    alike.push(bytes);
    byText.set(bytes.toString(), alike);
  }
  return (text) => {
    const alike = byText.get(text) ?? [];
    const bytes = alike.length > 1 ? alike.pop() : alike[0];
    if (bytes === undefined || isUtf8(bytes)) return text;
    return mark + bytes.toString("latin1").replace(/[\\\x80-\xff]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8)}`);
  };
}

function listIn(path: string): Buffer[] {
  const items = readFileSync(path, "latin1").split("\0");
  return items.map((item) => Buffer.from(item, "latin1"));
}
