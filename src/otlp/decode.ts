import { mapBatch } from "./map-batch.js";
import type { MappedRecord } from "./mapped-record.js";
import { type Encoding, requestOf, type Signal } from "./messages.js";
import { readJson } from "./read-json.js";
import { readProtobuf } from "./read-protobuf.js";
import { recordsIn } from "./records.js";

/** Two bytes of protobuf can make an object, so the limit on a body's size does not bound its memory. */
const maxProtobufValues = 2_000_000;

export function decode(signal: Signal, encoding: Encoding, body: Buffer): Promise<MappedRecord[]> {
  const type = requestOf(signal);
  const request = encoding === "json" ? readJson(body, type) : readProtobuf(body, type, maxProtobufValues);
  return mapBatch(recordsIn(request));
}
