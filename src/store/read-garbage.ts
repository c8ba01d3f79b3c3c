// Buffers that were read and sent on are garbage that V8 hardly notices: it lets 32 MB of them pile up, and counts them
// towards a full collection. A collection of the young heap frees them in under a millisecond.

const collectEveryBytes = 4 * 1024 * 1024;
let bytesSinceCollection = 0;

/** Counts the blobs of a row that was read. A short command has no `gc`, and needs none. */
export function noteRowRead(row: object): void {
  for (const value of Object.values(row)) {
    if (value instanceof Uint8Array) bytesSinceCollection += value.length;
  }
  if (bytesSinceCollection < collectEveryBytes) return;
  bytesSinceCollection = 0;
  globalThis.gc?.({ type: "minor" });
}
