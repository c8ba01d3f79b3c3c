// Reads large OTLP requests. On the event loop, one would hold up every writer.
import { serialize } from "node:v8";
import { asBuffer } from "../core/bytes.js";
import { movedBytes } from "../store/moved-bytes.js";
import { answerCalls } from "../store/threads.js";
import { decode } from "./decode.js";
import type { Encoding, Signal } from "./messages.js";

const recordsPerPiece = 1000;

export interface DecodeCalls {
  /** Lists of `MappedRecord`s, serialized, so that the event loop can take them in one at a time. */
  decode(signal: Signal, encoding: Encoding, body: Uint8Array): Promise<Uint8Array[]>;
}

answerCalls<DecodeCalls>({
  async decode(signal, encoding, body) {
    const records = await decode(signal, encoding, asBuffer(body));
    const pieces: Uint8Array[] = [];
    while (records.length > 0) pieces.push(new Uint8Array(serialize(records.splice(0, recordsPerPiece))));
    return pieces.map(movedBytes);
  },
});
