// Reads OTLP requests. On the event loop, a large one would hold up every writer.
import { asBuffer } from "../core/bytes.js";
import { discard } from "../store/moved-bytes.js";
import { answerCalls } from "../store/threads.js";
import { mapBatch } from "./map-batch.js";
import type { MappedRecord } from "./mapped-record.js";
import { type Encoding, requestOf, type Signal } from "./messages.js";
import { readJson } from "./read-json.js";
import { readProtobuf } from "./read-protobuf.js";
import { recordsIn } from "./records.js";

/** Two bytes of protobuf can make an object, so the limit on a body's size does not bound its memory. */
const maxProtobufValues = 2_000_000;

export interface DecodeCalls {
  decode(signal: Signal, encoding: Encoding, body: Uint8Array): MappedRecord[];
}

answerCalls<DecodeCalls>({
  decode(signal, encoding, body) {
    const bytes = asBuffer(body);
    const type = requestOf(signal);
    const request = encoding === "json" ? readJson(bytes, type) : readProtobuf(bytes, type, maxProtobufValues);
    discard(body);
    return mapBatch(recordsIn(request));
  },
});
