import { isUtf8 } from "node:buffer";

export const unparsedType = "ingest.unparsed";
/** Escaping can make it six times as long. */
export const maxPartBytes: number = 4 * 1024 * 1024;
const partBreakBytes = 64 * 1024;

/** As much of an agent's output that is not an event as goes in one entry. */
export interface UnparsedPart {
  bytes: Buffer;
  reason: string;
  /** From 1, if the text has several. */
  part: number | undefined;
}

/** Long text goes in numbered parts. `earlierParts` of it have gone already. */
export function partsOf(bytes: Buffer, reason: string, earlierParts = 0): UnparsedPart[] {
  const parts: UnparsedPart[] = [];
  let rest = bytes;
  let part = earlierParts + 1;
  while (rest.length > maxPartBytes) {
    const length = partLength(rest);
    parts.push({ bytes: rest.subarray(0, length), reason, part });
    rest = rest.subarray(length);
    part++;
  }
  parts.push({ bytes: rest, reason, part: part > 1 ? part : undefined });
  return parts;
}

/** Latin-1 keeps any bytes and, unlike base64, leaves secrets where redaction can find them. */
export function decodedText(bytes: Buffer): { encoding: "utf8" | "latin1"; text: string } {
  const encoding = isUtf8(bytes) ? "utf8" : "latin1";
  return { encoding, text: bytes.toString(encoding) };
}

export function unparsedEntry({ bytes, reason, part }: UnparsedPart): { type: string; text: string } {
  const summary = { reason, part, ...decodedText(bytes) };
  return { type: unparsedType, text: JSON.stringify({ type: unparsedType, summary }) };
}

/** Parts are redacted one by one, so each ends where a secret is least likely to be cut. */
function partLength(bytes: Buffer): number {
  const windowStart = maxPartBytes - partBreakBytes;
  const window = bytes.subarray(windowStart, maxPartBytes);
  const gap = [",", " "].map((mark) => window.lastIndexOf(mark)).find((index) => index >= 0);
  if (gap !== undefined) return windowStart + gap + 1;
  // A part that ended inside a character would no longer be UTF-8.
  const continuesCharacter = (index: number): boolean => (bytes[index] as number) >> 6 === 0b10;
  return maxPartBytes - ([0, 1, 2, 3].find((back) => !continuesCharacter(maxPartBytes - back)) ?? 0);
}
