// Decodes each request where it holds no one up: a usual one in slices, and a large one in a thread.
import { deserialize } from "node:v8";
import { Pacer } from "../core/pacer.js";
import { Turns } from "../core/turns.js";
import { JsonThreads, setHeapGrowth } from "../store/json-threads.js";
import { discard, movedBytes } from "../store/moved-bytes.js";
import { decode } from "./decode.js";
import type { DecodeCalls } from "./decode.thread.js";
import type { MappedRecord } from "./mapped-record.js";
import type { Encoding, Signal } from "./messages.js";

/** An SDK's full batch of plain spans fits, and so spares the server the 50 MB that a thread takes. */
const maxLoopBytes = 192 * 1024;

// A batch lives long enough to reach V8's old space, so a server that gets telemetry collects its garbage sooner.
setHeapGrowth(100);

const threads = new JsonThreads<DecodeCalls>("decode");
/** Even a small request can make a lot of entries, so only one is decoded at a time. */
const loopTurns = new Turns();

export async function decodeRequest(
  senderId: string,
  signal: Signal,
  encoding: Encoding,
  body: Buffer,
): Promise<MappedRecord[]> {
  if (body.length <= maxLoopBytes) return loopTurns.run(senderId, () => decode(signal, encoding, body));
  const pieces = await threads.run(senderId, body.length, (thread) =>
    thread.call("decode", signal, encoding, movedBytes(body)),
  );
  const pacer = new Pacer();
  const records: MappedRecord[] = [];
  for (const piece of pieces) {
    records.push(...deserialize(piece));
    discard(piece);
    if (pacer.isDue) await pacer.pause();
  }
  return records;
}
