import { join } from "node:path";
import { writeWhole } from "../../blobs/durable-files.js";
import type { Reader } from "../../store/database.js";
import { findAttestation, readSources } from "../../store/tables/attestation-rows.js";
import { leafPages } from "../../store/tables/log-rows.js";

/** Outsiders' signatures cannot be had again for a past time, so a log that is about to be cut is kept in a file. */
export async function saveLog(reader: Reader, folder: string): Promise<string> {
  const path = join(folder, `ended-log-${Date.now()}.jsonl`);
  await writeWhole(path, linesOf(reader));
  return path;
}

async function* linesOf(reader: Reader): AsyncGenerator<Buffer> {
  const lineOf = (row: object): Buffer => Buffer.from(`${JSON.stringify(row)}\n`);
  for await (const leaves of leafPages(reader)) yield Buffer.concat(leaves.map(lineOf));
  for (const source of await readSources(reader)) {
    let row = await findAttestation(reader, source, 0);
    while (row) {
      yield lineOf(row);
      row = await findAttestation(reader, source, row.size + 1);
    }
  }
}
