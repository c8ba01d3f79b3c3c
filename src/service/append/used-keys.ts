import { type Caller, isVisible, requirePermission } from "../../access/caller.js";
import { notFoundError } from "../../core/errors.js";
import { findRequests } from "../../store/tables/request-rows.js";
import type { ServiceParts } from "../service-parts.js";

/** Those of `keys` that appends to the journal have used. A caller who may append could learn as much by trying each. */
export async function findUsedKeys(
  { database, heads }: Pick<ServiceParts, "database" | "heads">,
  { tenantId, grant }: Caller,
  journalId: string,
  keys: readonly string[],
): Promise<Set<string>> {
  requirePermission(grant, "journal:append");
  if (!isVisible(grant, journalId)) throw notFoundError(journalId);
  const { journal_key: journalKey } = await heads.read({ tenantId, journalId });
  const rows = await findRequests(database, keys, [journalKey]);
  return new Set(rows.map((row) => row.append_id));
}
