import type { BulkInsert, Reader } from "../database.js";
import { compile, tables } from "../query.js";
import type { Schema } from "./schema.js";

export type RequestRow = Schema["journal_append_requests"];

const requestColumns = ["append_id", "journal_key", "request_hash", "first_seq", "last_seq", "created_at"] as const;

/** The appends that were committed under any of these idempotency keys, in any of these journals. */
export function findRequests(
  reader: Reader,
  appendIds: readonly string[],
  journalKeys: readonly number[],
): Promise<RequestRow[]> {
  return reader.all(
    compile(
      tables
        .selectFrom("journal_append_requests")
        .selectAll()
        .where("append_id", "in", appendIds)
        .where("journal_key", "in", journalKeys),
    ),
  );
}

/** Those of the keys that any journal has. */
export async function findUsedKeys(reader: Reader, appendIds: readonly string[]): Promise<string[]> {
  const [first] = appendIds;
  if (first === undefined) return [];
  // Each length of the list is a statement of its own, and SQLite's driver keeps hundreds of them.
  const length = 2 ** Math.ceil(Math.log2(appendIds.length));
  const padded = Array.from({ length }, (_, index) => appendIds[index] ?? first);
  const query = tables.selectFrom("journal_append_requests").select("append_id").where("append_id", "in", padded);
  const rows = await reader.all(compile(query));
  return rows.map((row) => row.append_id);
}

export function insertRequests(requests: readonly RequestRow[]): BulkInsert {
  return { table: "journal_append_requests", columns: requestColumns, rows: requests };
}
