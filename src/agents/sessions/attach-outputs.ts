import { closeSync, createReadStream, fstatSync } from "node:fs";
import { uploadAttachment } from "../../client/upload-attachment.js";
import type { JournalApi } from "../../core/api.js";
import { hasCode, JournalError } from "../../core/errors.js";
import { realPathOfOpenFile } from "../../store/proc-folder.js";
import type { IngestRecord } from "../ingest-framer.js";
import { isMissing, openAgentFile } from "./agent-files.js";
import type { SourceFault } from "./part-cursor.js";
import type { Session } from "./session.js";

const artifactName = "output";

/**
 * Attaches to each record the output that its agent set aside in a file. It rejects only when the store fails, and can
 * then be called again with the same records. Output that cannot be had is reported to `onFault`.
 */
export async function attachOutputs(
  api: JournalApi,
  session: Session,
  records: readonly IngestRecord[],
  onFault: (fault: SourceFault) => void,
): Promise<void> {
  for (const record of records) {
    if (record.outputPath === undefined) continue;
    const place = session.locateOutput?.(record.outputPath);
    try {
      if (!place) throw new Error(`${record.outputPath} is not where ${session.agent} keeps output`);
      await attach(api, record, place.path);
    } catch (error) {
      if (error instanceof JournalError && !hasCode(error, "payload_too_large")) throw error;
      const isExpected = place?.mayBeGone && isMissing(error);
      if (!isExpected) onFault({ part: artifactName, reason: "source_unreadable", detail: (error as Error).message });
    }
    record.outputPath = undefined;
  }
}

async function attach(api: JournalApi, record: IngestRecord, path: string): Promise<void> {
  const descriptor = openAgentFile(path);
  try {
    // A link in place of the file's folder could lead to the keys, whose folder and files have other names.
    const realPath = realPathOfOpenFile(descriptor, path)?.toString() ?? "";
    if (folderAndName(realPath) !== folderAndName(path)) throw new Error(`${path} leads elsewhere`);
    const { size } = fstatSync(descriptor);
    if (size === 0) return;
    const bytes = createReadStream(path, { fd: descriptor, autoClose: false, start: 0, end: size - 1 });
    const ref = await uploadAttachment(api, artifactName, bytes);
    record.text = `{"artifacts":[${JSON.stringify(ref)}],${record.text.slice(1)}`;
    record.byteLength = Buffer.byteLength(record.text);
  } finally {
    closeSync(descriptor);
  }
}

function folderAndName(path: string): string {
  return path.split("/").slice(-2).join("/");
}
