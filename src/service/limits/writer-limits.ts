import type { Caller } from "../../access/caller.js";
import { type Meter, metered, quotaError, type ReplayTest, type Writes } from "../../access/metered.js";
import { isJournalId } from "../../core/ids.js";
import type { Database } from "../../store/database.js";
import { findState } from "../../store/tables/journal-rows.js";
import { findRequests } from "../../store/tables/request-rows.js";
import { addUsedBytes } from "../../store/tables/token-rows.js";
import { areAllStored } from "../append/keyed-events.js";
import type { ServiceParts } from "../service-parts.js";

/** How far past its token's quota a run may go to record that it reached it. */
const lastWordsAllowanceBytes = 1024 * 1024;

/** `api`, held to the room on each disk and to the quota of the caller's token. */
export function withinLimits(api: Writes, caller: Caller, { database, disks, keyring }: ServiceParts): Writes {
  const meters = disks.map((disk) => disk.meterFor(confinedWriterOf(caller)));
  const { quotaBytes } = caller.grant;
  if (quotaBytes !== undefined) meters.unshift(tokenQuota(database, caller, quotaBytes));
  const isReplay: ReplayTest = async (journalId, { idempotencyKey: key, events }) => {
    if (events) return areAllStored(database, events, caller.tenantId, keyring);
    const state = isJournalId(journalId) ? await findState(database, { ...caller, journalId }) : undefined;
    return state !== undefined && (await findRequests(database, [key], [state.journal_key])).length > 0;
  };
  let limited = api;
  for (const meter of meters) limited = metered(limited, meter, isReplay);
  return limited;
}

/** All who write through one mount or run count as one, and a process has only one of those. */
function confinedWriterOf({ writer, grant }: Caller): string | undefined {
  if (writer.type === "token") return writer.id;
  return grant.isConfined ? "this process" : undefined;
}

/** The count is in the database, so it holds across servers and restarts. */
function tokenQuota(database: Database, { tenantId, writer }: Caller, quotaBytes: number): Meter {
  return {
    async take(bytes, isLastWords) {
      const limitBytes = quotaBytes + (isLastWords ? lastWordsAllowanceBytes : 0);
      const matched = await database.run(addUsedBytes(tenantId, writer.id, bytes, limitBytes));
      if (matched === 0) throw quotaError("token", quotaBytes);
    },
    async refund(bytes) {
      await database.run(addUsedBytes(tenantId, writer.id, -bytes, Number.MAX_SAFE_INTEGER));
    },
  };
}
