// A span or log record as it comes back from the thread that reads requests.
import type { Voice } from "../agents/otel/otel-record.js";

/** Each entry repeats its resource, so a small request could otherwise make gigabytes of them. */
export const maxBatchChars: number = 64 * 1024 * 1024;
/** About what a record takes in memory besides its texts. */
const recordOverheadChars = 300;

/** An entry without its summary. */
export interface Envelope {
  json: string;
  /** Set where another record may say the same. It stands for what is said. */
  saying?: string | undefined;
}

export interface MappedRecord {
  /** The same whenever, and in whichever encoding, this record is sent. */
  key: string;
  /** When it began, or 0 if it does not say. */
  timeMs: number;
  traceId: string | undefined;
  /** Only a span has these two. */
  spanId: string | undefined;
  parentSpanId: string | undefined;
  hasFailed: boolean;
  conversation: string | undefined;
  /** The agent, or else the name of the service. */
  agent: string | undefined;
  cwd: string | undefined;
  voice: Voice;
  summary: string;
  envelopes: Envelope[];
}

export function charsOf({ summary, envelopes }: MappedRecord): number {
  return envelopes.reduce((total, { json }) => total + json.length, recordOverheadChars + summary.length);
}
