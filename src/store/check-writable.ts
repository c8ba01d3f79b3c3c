import { randomInt } from "node:crypto";
import { retrying } from "../core/retry.js";
import type { Driver, Transaction } from "./database.js";
import { entryColumns } from "./tables/entry-rows.js";

/** Long enough to wait out another process's commit, or to replace the connections after a failover. */
const deadlineMs = 500;
const noJournalKey = -1;
const rollBack = new Error("the trial write is over");

/** Rejects unless the store takes an entry now. The entry is of no journal and is rolled back, so it costs no sync. */
export async function checkWritable(driver: Driver): Promise<void> {
  const policy = { deadlineMs, firstDelayMs: 1, maxDelayMs: driver.maxRetryDelayMs };
  try {
    await retrying(policy, () => driver.transaction(writeAndRollBack));
  } catch (error) {
    if (error !== rollBack) throw error;
  }
}

async function writeAndRollBack(transaction: Transaction): Promise<never> {
  // With a random seq, checks that run at once do not wait for each other's lock.
  const row = { journal_key: noJournalKey, seq: randomInt(2 ** 47), end_offset: 0, line: "" };
  await transaction.write([{ table: "journal_entries", columns: entryColumns, rows: [row] }]);
  throw rollBack;
}
