// A file of `ingest/` reads as one line, which says how long the journal was. A client's `>>` sends it back ahead of the
// new lines, where it does what the stored lines do for `entries`: it tells a line written again from an upload sent again.

const seqDigits = 16;
const pattern = /^# journalfs: append below this line; seq (\d{16})\r?\n/;

export function positionLine(seq: number): Buffer {
  return Buffer.from(`# journalfs: append below this line; seq ${String(seq).padStart(seqDigits, "0")}\n`);
}

/** The position line that `bytes` begin with, if any. */
export function findPositionLine(bytes: Buffer): { seq: number; length: number } | undefined {
  const found = pattern.exec(bytes.toString("latin1", 0, 100));
  return found ? { seq: Number(found[1]), length: found[0].length } : undefined;
}
