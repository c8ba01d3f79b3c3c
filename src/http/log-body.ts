import type { Piece } from "../agents/event-cutter.js";
import { EventMapper } from "../agents/event-mapper.js";
import { cutterFor } from "../agents/format-definition.js";
import { PacedIngest } from "../agents/paced-ingest.js";
import { maxBatchBytes, maxBatchEntries, tooLarge } from "../core/limits.js";
import type { Call } from "./route.js";

/** Blank lines give no entry, but take time all the same. */
const maxBodyLines = 100 * maxBatchEntries;

/** Turns a body of log lines into the entries of one request. */
export async function readLogLines({ journalId, bodyChunks }: Call): Promise<(string | Buffer)[]> {
  const mapper = new EventMapper("log");
  const cutter = cutterFor(mapper.definition);
  const ingest = new PacedIngest(mapper, journalId);
  const entries: (string | Buffer)[] = [];
  let bytes = 0;
  const take = async ({ records }: { records: Piece[] }): Promise<void> => {
    if (entries.length + records.length > maxBatchEntries) throw tooLarge("the request", maxBatchEntries, "entries");
    if (cutter.pendingLine > maxBodyLines) throw tooLarge("the request", maxBodyLines, "lines");
    for await (const entry of ingest.entriesOf(records)) {
      entries.push(entry.bytes ?? entry.text);
      bytes += entry.byteLength;
      // The service would refuse this too, but only once all of it was held, at up to six times the body's size.
      if (entries.length > 1 && bytes > maxBatchBytes) throw tooLarge("the request", maxBatchBytes, "bytes");
    }
  };
  for await (const chunk of bodyChunks()) await take(cutter.push(chunk));
  await take(cutter.end());
  return entries;
}
