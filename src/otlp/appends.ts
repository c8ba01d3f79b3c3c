// Cuts a journal's records into appends.
import { echo } from "../agents/facts.js";
import type { KeyedEvent } from "../core/api.js";
import { maxBatchEntries } from "../core/limits.js";
import type { MappedRecord } from "./mapped-record.js";

/** Small enough to be prepared without a thread, and to fit an append whatever its characters. */
const maxAppendChars = 1_000_000;
const echoEnvelope = JSON.stringify({ type: echo.type });

export interface Append {
  entries: string[];
  events: KeyedEvent[];
  /** How many records are stored whole once this is. */
  records: number;
}

export function* appendsOf(records: readonly MappedRecord[]): Generator<Append> {
  let append: Append = { entries: [], events: [], records: 0 };
  let chars = 0;
  for (const record of records) {
    for (const [index, entries] of partsOf(entriesOf(record)).entries()) {
      const partChars = entries.reduce((total, entry) => total + entry.length, 0);
      const isFull = append.entries.length + entries.length > maxBatchEntries || chars + partChars > maxAppendChars;
      if (isFull && append.entries.length > 0) {
        yield append;
        append = { entries: [], events: [], records: 0 };
        chars = 0;
      }
      append.entries.push(...entries);
      append.events.push({ key: `${record.key} ${index}`, timeMs: record.timeMs, entryCount: entries.length });
      chars += partChars;
    }
    append.records++;
  }
  if (append.entries.length > 0) yield append;
}

function entriesOf({ envelopes, summary }: MappedRecord): string[] {
  const heads = envelopes.length > 0 ? envelopes.map(({ json }) => json) : [echoEnvelope];
  return heads.map((head, index) => {
    const own = index === 0 ? summary : `{"further_call_of_event":${index}}`;
    return `${head.slice(0, -1)},"summary":${own}}`;
  });
}

/** A very large entry must be an append of its own. */
function partsOf([first = "", ...further]: string[]): string[][] {
  return first.length > maxAppendChars && further.length > 0 ? [[first], further] : [[first, ...further]];
}
