import type { Format } from "../../agents/formats.js";
import { Batcher } from "../../client/batcher.js";
import { type BackendOptions, openBackend, openBeyondMount, withApi } from "../../config/backend.js";
import type { JournalApi } from "../../core/api.js";
import { isAbsent, optionalList } from "../../core/entry/fields.js";
import type { Source } from "../../core/entry/source.js";
import { JournalError } from "../../core/errors.js";
import { sha256 } from "../../core/hashing.js";
import { newId } from "../../core/ids.js";
import { canonicalJson } from "../../core/json/canonical-json.js";
import { type Framed, type FramedRecord, type Framer, RecordFramer } from "../../core/json/framing.js";
import { type Json, type JsonObject, parseJson } from "../../core/json/json.js";
import { maxEntryBytes } from "../../core/limits.js";
import type { AppendResult, ArtifactRef } from "../../core/schemas/entry.js";
import { attachFiles } from "../attach-files.js";
import { BadInput, inputBatches } from "../input-batches.js";
import { printJson, say, withProgress } from "../output.js";

const defaultLingerMs = 1;
const maxKeyLength = 128;

interface AppendOptions extends BackendOptions {
  type?: string;
  subject?: string[];
  artifact?: string[];
  jsonArray?: boolean;
  ingest?: Format;
  source?: Source;
  idempotencyKey?: string;
  batchCount?: number;
  batchBytes?: number;
  linger?: number;
}

export async function run(journalId: string, options: AppendOptions): Promise<void> {
  const progress: { total?: AppendResult } = {};
  const stored = (): number => progress.total?.count ?? 0;
  try {
    const appendAll = (api: JournalApi) =>
      withProgress(
        () => `appended ${stored()} entries`,
        () => appendInput(api, journalId, options, progress),
      );
    await withApi(options, appendAll, options.source ? openBeyondMount : openBackend);
  } catch (error) {
    if (stored() > 0 || error instanceof BadInput)
      (error as Error).message += ` (entries stored before that: ${stored()})`;
    throw error;
  } finally {
    process.stdin.destroy();
  }
  if (progress.total) await printJson(knownOf(progress.total));
  // A program that had nothing to log has not failed.
  else if (options.ingest === "log") say("the input has no lines");
  else throw new Error("the input has no entries");
}

/** Spooled entries have no place in the chain yet. */
function knownOf(result: AppendResult): Partial<AppendResult> {
  const { first_seq, last_seq, head_hash, ...withoutPlace } = result;
  return result.spooled ? withoutPlace : result;
}

async function appendInput(
  api: JournalApi,
  journalId: string,
  options: AppendOptions,
  progress: { total?: AppendResult },
): Promise<void> {
  const { idempotencyKey: key, source = "self_reported" } = options;
  const batcher = new Batcher(api, {
    nextKey: key === undefined ? () => newId("app") : numberedKeys(key),
    source,
    maxEntries: options.batchCount,
    maxBytes: options.batchBytes,
    // Under a key a batch is whole or absent, so the mended input can be run again.
    isAllOrNothing: key !== undefined,
  });
  const artifacts = await attachFiles(api, options.artifact ?? []);
  const framer = await framerFor(options, artifacts);
  const lingerMs = key === undefined ? (options.linger ?? defaultLingerMs) : undefined;
  for await (const batch of inputBatches(process.stdin, framer, batcher, lingerMs)) {
    while (batch.length > 0) {
      const result = await batcher.send(journalId, batch).catch((error) => Promise.reject(withLine(error, batch)));
      batch.splice(0, result.count);
      progress.total = progress.total ? combined(progress.total, result) : result;
    }
  }
}

/** Gives `K`, then `K:2`, `K:3` and so on. Where that would be too long for a key, the hash of `K` stands for it. */
function numberedKeys(key: string): () => string {
  let count = 0;
  return () => {
    count++;
    if (count === 1) return key;
    const numbered = `${key}:${count}`;
    return numbered.length <= maxKeyLength ? numbered : `${sha256(key)}:${count}`;
  };
}

/** Names the line of the input at which a refused entry stands. */
function withLine(error: unknown, batch: readonly FramedRecord[]): unknown {
  if (!(error instanceof JournalError) || error.entryIndex === undefined) return error;
  const record = batch[error.entryIndex];
  return record ? new BadInput({ error, line: record.line }) : error;
}

function combined(earlier: AppendResult, later: AppendResult): AppendResult {
  return {
    ...earlier,
    last_seq: later.last_seq,
    head_hash: later.head_hash,
    count: earlier.count + later.count,
    idempotent: earlier.idempotent && later.idempotent,
  };
}

async function framerFor(options: AppendOptions, artifacts: ArtifactRef[]): Promise<Pick<Framer, "push" | "end">> {
  let framer: Framer = new RecordFramer(maxEntryBytes, options.jsonArray ? "array" : "lines");
  if (options.ingest) {
    const [{ IngestFramer }, { EventMapper }] = await Promise.all([
      import("../../agents/ingest-framer.js"),
      import("../../agents/event-mapper.js"),
    ]);
    framer = new IngestFramer(new EventMapper(options.ingest, { onWrongFormat: say }));
  }
  if (!options.type && !options.subject && !options.artifact) return framer;
  const completed = (framed: Framed): Framed => ({
    ...framed,
    records: framed.records.map((record) => withDefaults(record, options, artifacts)),
  });
  return { push: (chunk) => completed(framer.push(chunk)), end: () => completed(framer.end()) };
}

function withDefaults(
  record: FramedRecord,
  { type, subject = [] }: AppendOptions,
  artifacts: ArtifactRef[],
): FramedRecord {
  try {
    const entry = parseJson(record.text) as JsonObject;
    if (isAbsent(entry.type) || entry.type === "") entry.type = type ?? null;
    entry.subjects = [...subject, ...(optionalList(entry.subjects, "subjects") as Json[])];
    entry.artifacts = [...artifacts, ...optionalList(entry.artifacts, "artifacts")] as Json[];
    const text = canonicalJson(entry);
    return { ...record, text, byteLength: Buffer.byteLength(text) };
  } catch {
    // The service refuses it for the same reason, in its turn.
    return record;
  }
}
