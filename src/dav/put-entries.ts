import { JournalError } from "../core/errors.js";
import { type FramedRecord, RecordFramer } from "../core/json/framing.js";
import { withRemedy } from "../core/mistakes.js";
import { maxEntriesBodyBytes } from "../http/entries-body.js";
import { JsonThreads } from "../store/json-threads.js";
import { copyToMove } from "../store/moved-bytes.js";
import { checkRecord } from "./check-record.js";
import { cutChunks } from "./cut-chunks.js";
import { type DavCall, uid } from "./dav-call.js";
import { bytesReadBy, copyIdIn, tagOfUpload } from "./entity-tags.js";
import type { LargeRecordCalls } from "./large-records.thread.js";
import { storeOnce } from "./store-once.js";
import { readUpload, type Upload } from "./upload-body.js";

/** Parsing more would hold up the server. */
const maxLoopBytes = 256 * 1024;
const threads = new JsonThreads<LargeRecordCalls>("large-records");
const remedies = { missingType: "or write a logger's lines to ingest/log", text: "write lines of text to ingest/log" };

/** The upload must be the journal's first lines, unchanged, and then records as they were written. */
export async function putEntries(call: DavCall): Promise<void> {
  const { api, journalId, reply } = call;
  const { size_bytes: sizeBefore } = await api.getHead(journalId);
  const upload = await readUpload(call, maxEntriesBodyBytes, (offset, length) =>
    api.readBytes(journalId, offset, length),
  );
  const hasRecords = await checkRecords(call, upload);
  const readBytes = bytesReadBy(call.request.headers);
  if (readBytes !== undefined && upload.storedBytes < readBytes) throw removal();
  // A copy that lacks the last entries may only be old, and what was added to it must not be lost. Unless the client
  // says so, it is taken for an old one only if it has some stored lines and adds to them.
  const isShort = readBytes === undefined && upload.storedBytes < sizeBefore;
  if (isShort && !hasRecords) throw removal();
  await storeOnce(call, {
    base: String(upload.storedBytes),
    records: () => recordsOf(call, upload),
    bytesOf: (record) => record.bytes ?? record.text,
    entriesOf: (record) => [record],
    onFirstUpload() {
      if (isShort && upload.storedBytes === 0) throw removal();
    },
  });
  reply.header("etag", tagOfUpload(upload.storedBytes, copyIdIn(call.request.headers)));
}

function removal(): JournalError {
  return new JournalError("conflict", "the upload lacks stored entries, and none can be removed; append with >>");
}

/** Finds a bad record before any is stored, and says whether there are records at all. */
async function checkRecords(call: DavCall, upload: Upload): Promise<boolean> {
  const lifetime = call.lifetime();
  let hasRecords = false;
  for await (const record of recordsOf(call, upload)) {
    lifetime.throwIfAborted();
    hasRecords = true;
    try {
      await checkAnySize(call, record);
    } catch (error) {
      throw error instanceof JournalError ? blameLine(call, upload.storedLines + record.line, error) : error;
    }
  }
  return hasRecords;
}

async function checkAnySize({ grant, journalId }: DavCall, record: FramedRecord): Promise<void> {
  if (record.byteLength <= maxLoopBytes) return checkRecord(record.text, grant);
  await threads.run(journalId, record.byteLength, async (thread) =>
    thread.call("check", await copyToMove(record.bytes ?? Buffer.from(record.text)), grant),
  );
}

async function* recordsOf(call: DavCall, upload: Upload): AsyncGenerator<FramedRecord> {
  for await (const { records, failure } of cutChunks(upload.chunks, new RecordFramer())) {
    yield* records;
    if (failure) throw blameLine(call, upload.storedLines + failure.line, failure.error);
  }
}

function blameLine({ session, path }: DavCall, line: number, error: JournalError): JournalError {
  const blamed = new JournalError(error.code, `line ${line}: ${withRemedy(error, remedies).message}`);
  session.namespace.recordRefusal(uid, path, blamed, line);
  return blamed;
}
