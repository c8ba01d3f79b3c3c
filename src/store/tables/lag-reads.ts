// Both queries go through an index of only the journals that are behind, so the size of the store does not matter.
import { sql } from "kysely";
import { first, type Reader } from "../database.js";
import { compile, tables, throughIndex } from "../query.js";

/** How many entries no segment holds yet, in the tenant that has the most. */
export async function readLargestBacklog(reader: Reader): Promise<number> {
  const backlogs = tables
    .selectFrom(throughIndex(reader.dialect, "journals", "j", "journals_behind"))
    .select((eb) => eb.fn.sum(eb("head_seq", "-", eb.ref("indexed_seq"))).as("entries"))
    .where("has_backlog", "=", sql.lit(1))
    .where("deleted_at", "is", null)
    .groupBy("tenant_id");
  const largest = await first(reader, compile(backlogs.orderBy("entries", "desc").limit(1)));
  return Number(largest?.entries ?? 0);
}

/** Since when the journal that has waited longest for a seal has waited. */
export async function readEarliestUnsealed(reader: Reader): Promise<number | undefined> {
  const waiting = tables
    .selectFrom(throughIndex(reader.dialect, "journals", "j", "journals_unsealed"))
    .select("unsealed_since")
    .where("unsealed_since", "is not", null)
    .where("absence", "is", null);
  const earliest = await first(reader, compile(waiting.orderBy("unsealed_since").limit(1)));
  return earliest?.unsealed_since ?? undefined;
}
