import { setTimeout as sleep } from "node:timers/promises";
import type { Batcher } from "../client/batcher.js";
import type { FramedRecord, Framer, FramingFailure } from "../core/json/framing.js";
import { type Remedies, withRemedy } from "../core/mistakes.js";

const remedies: Remedies = {
  missingType: "or give -t TYPE for entries that have none, or --ingest log for a logger's lines",
  array: "give --json-array for an array of entries, or --ingest log for lines of text",
  text: "give --ingest log for lines of text",
  notAnArray: "leave out --json-array if there is an entry on each line",
};

export class BadInput extends Error {
  constructor({ error, line }: FramingFailure) {
    super(`line ${line}: ${withRemedy(error, remedies).message}`, { cause: error });
  }
}

/**
 * Cuts a stream into requests. A batch that is not full goes out once the input has paused for `lingerMs`.
 * With no linger, the boundaries depend on the input alone, and a batch with a bad record in it is not given.
 */
export async function* inputBatches(
  input: AsyncIterable<Buffer>,
  framer: Pick<Framer, "push" | "end">,
  batcher: Batcher,
  lingerMs: number | undefined,
): AsyncGenerator<FramedRecord[]> {
  const chunks = input[Symbol.asyncIterator]();
  const lingers = lingerMs !== undefined;
  let waiting: FramedRecord[] = [];
  let waitingSinceMs = 0;
  for (;;) {
    const reading = chunks.next();
    // A failed read is thrown where it is awaited below, after the batch that may go out first.
    reading.catch(() => {});
    if (lingers && waiting.length > 0) {
      const pause = sleep(Math.max(0, waitingSinceMs + lingerMs - performance.now()), "paused", { ref: false });
      const hasPaused = (await Promise.race([reading, pause])) === "paused";
      if (hasPaused) yield waiting.splice(0);
    }
    const chunk = await reading;
    const { records, failure } = chunk.done ? framer.end() : framer.push(chunk.value);
    if (waiting.length === 0) waitingSinceMs = performance.now();
    waiting = waiting.concat(records);
    const sendsAll = failure ? lingers : chunk.done;
    while (waiting.length > 0 && (sendsAll || batcher.fillsRequest(waiting))) {
      yield waiting.splice(0, batcher.countThatFit(waiting));
      waitingSinceMs = performance.now();
    }
    if (failure) throw new BadInput(failure);
    if (chunk.done) return;
  }
}
