// Reads an agent's large events. Their mappings remember earlier events, so those stay on the event loop and get an outline.

import { asBuffer } from "../core/bytes.js";
import { canonicalJson } from "../core/json/canonical-json.js";
import { movedBytes, takeText } from "../store/moved-bytes.js";
import { answerCalls } from "../store/threads.js";
import { eventsOfArray } from "./event-cutter.js";
import { parseEvent } from "./event-mapper.js";
import { outlineOfEvent } from "./event-outline.js";
import { textEntry } from "./format-definition.js";
import { formatTable } from "./format-table.js";
import type { Format } from "./formats.js";

/** Many texts in two buffers, which cross to the event loop at no cost. */
export interface PackedEvents {
  bytes: Uint8Array;
  /** Each text's length, as a 32-bit number. */
  lengths: Uint8Array;
}

export interface EventCalls {
  /** `inner` has the events of a document that holds a whole session, if there is a `format` to tell one by. */
  read(json: Uint8Array, format: Format | undefined): { outline: string; inner: PackedEvents | undefined };
  splitArray(bytes: Uint8Array): PackedEvents | undefined;
  textEntry(format: Format, bytes: Uint8Array, reason: string, part: number | undefined): Uint8Array;
}

function pack(texts: readonly string[]): PackedEvents {
  const lengths = Uint32Array.from(texts, (text) => Buffer.byteLength(text));
  return { bytes: movedBytes(Buffer.from(texts.join(""))), lengths: movedBytes(new Uint8Array(lengths.buffer)) };
}

answerCalls<EventCalls>({
  read(json, format) {
    const event = parseEvent(takeText(json));
    const inner = format && formatTable[format].splitDocument?.(event);
    return { outline: canonicalJson(outlineOfEvent(event)), inner: inner && pack(inner.map(canonicalJson)) };
  },
  splitArray(bytes) {
    const events = eventsOfArray(asBuffer(bytes));
    return events && pack(events);
  },
  textEntry(format, bytes, reason, part) {
    const { text } = textEntry(formatTable[format], { bytes: asBuffer(bytes), reason, part });
    return movedBytes(Buffer.from(text));
  },
});
