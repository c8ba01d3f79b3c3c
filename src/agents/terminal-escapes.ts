/** Colours and other commands to a terminal. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it finds
const escapes = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]/g;

export function withoutEscapes(text: string): string {
  return text.replace(escapes, "");
}
