import { Batcher, type EntryText } from "../../client/batcher.js";
import type { JournalApi } from "../../core/api.js";
import type { Source } from "../../core/entry/source.js";
import { JournalError, leavesOutcomeUnknown } from "../../core/errors.js";
import { newMountKey } from "../../core/ids.js";
import type { FramedRecord, FramingFailure } from "../../core/json/framing.js";
import { type Remedies, withRemedy } from "../../core/mistakes.js";
import { Pacer } from "../../core/pacer.js";
import type { NodeContext, Write } from "../node.js";

const remedies: Remedies = {
  missingType: "or write a logger's lines to ingest/log",
  array: "write an array's entries one by one, as jq -c '.[]' does, or lines of text to ingest/log",
  text: "write lines of text to ingest/log",
};

/** Acts on the records from `start` on, and says how many it took. Rejects only when it took none. */
export type RecordSink<Item = FramedRecord> = (records: readonly Item[], start: number) => Promise<number>;

/** A `Framer`, whose records may be of any kind. */
interface Cutter<Item> {
  readonly pendingBytes: number;
  readonly pendingLine: number;
  push(chunk: Buffer): { records: Item[]; failure?: FramingFailure };
  end(): { records: Item[]; failure?: FramingFailure };
}

/** A sink that appends the records to a journal, as entries. */
export function appendingTo(api: JournalApi, journalId: string, source: Source): RecordSink<EntryText> {
  const batcher = new Batcher(api, { nextKey: newMountKey, source });
  return async (records, start) => (await batcher.send(journalId, records, start)).count;
}

/** The writing half of a handle: it keeps an unfinished record, and decides what a failure does to later writes. */
export class RecordInput<Item extends { line: number } = FramedRecord> {
  readonly #context: NodeContext;
  readonly #newFramer: () => Cutter<Item>;
  readonly #sink: RecordSink<Item>;
  #framer: Cutter<Item>;
  readonly #pacer = new Pacer();
  #pendingOwner = 0;
  #failure: { error: unknown } | undefined;

  constructor(context: NodeContext, newFramer: () => Cutter<Item>, sink: RecordSink<Item>) {
    this.#context = context;
    this.#newFramer = newFramer;
    this.#sink = sink;
    this.#framer = newFramer();
  }

  /** Resolves once the sink has taken every record that this write completed. */
  async write(write: Write): Promise<void> {
    if (this.#failure) throw this.#failure.error;
    const framer = this.#framer;
    const wasPending = framer.pendingBytes > 0;
    const { records, failure } = framer.push(write.data);
    if (!wasPending || records.length > 0) this.#pendingOwner = write.owner;
    let taken = 0;
    try {
      while (taken < records.length) taken += await this.#sink(records, taken);
      if (failure) throw failure.error;
      this.#context.mount.buffers.hold(this, this.#context.path, framer.pendingBytes);
    } catch (thrown) {
      const error = withRemedy(thrown, remedies);
      const refusedLine = records[taken]?.line ?? failure?.line ?? framer.pendingLine;
      this.#fail(error, refusedLine, write.append);
      throw error;
    }
    // A write that completes no record waits for nothing, so a run of them would keep the event loop from other work.
    if (records.length === 0 && this.#pacer.isDue) await this.#pacer.pause();
  }

  /** Every child that inherited the descriptor flushes it at exit, so only the record's author is told. */
  flush(owner: number): void {
    if (this.#framer.pendingBytes === 0 || owner !== this.#pendingOwner) return;
    throw new JournalError("bad_request", "the last record is unfinished");
  }

  /** An unfinished record is dropped, unless the framer makes a record of it. */
  release(): void {
    const { refusals, buffers, lateAppends, reportFailedWrite } = this.#context.mount;
    const { pendingBytes } = this.#framer;
    const reportLoss = (error: unknown, line: number | undefined): void => {
      refusals.record(this.#context, error, line);
      reportFailedWrite(this.#context.path, error, pendingBytes);
    };
    const { records, failure } = this.#framer.end();
    if (failure) reportLoss(failure.error, failure.line);
    if (records.length === 0) {
      buffers.hold(this, this.#context.path, 0);
      return;
    }
    const storing: Promise<unknown> = this.#sinkAll(records)
      .catch((error) => reportLoss(error, records[0]?.line))
      .finally(() => {
        buffers.hold(this, this.#context.path, 0);
        lateAppends.delete(storing);
      });
    lateAppends.add(storing);
  }

  async #sinkAll(records: readonly Item[]): Promise<void> {
    let taken = 0;
    while (taken < records.length) taken += await this.#sink(records, taken);
  }

  #fail(error: unknown, line: number, append: boolean): void {
    this.#context.mount.refusals.record(this.#context, error, line);
    this.#context.mount.buffers.hold(this, this.#context.path, 0);
    this.#framer = this.#newFramer();
    // With O_APPEND the handle stays failed, or the program would resend records that are stored, or go on from
    // inside the refused one. Without it the handle recovers: gVisor drops the flag, and shares one handle among all
    // its processes.
    if (append || leavesOutcomeUnknown(error)) this.#failure = { error };
  }
}
