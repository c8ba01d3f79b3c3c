import type { Rate } from "../core/admin-api.js";
import type { JournalApi } from "../core/api.js";
import type { Source } from "../core/entry/source.js";
import { JournalError, quote } from "../core/errors.js";
import { systemJournalId } from "../core/ids.js";
import type { Identity } from "../core/schemas/basics.js";
import type { WriterTerms } from "../core/schemas/writer-terms.js";
import type { RedactionRules } from "../core/secrets/redaction-rules.js";

export const permissions = [
  "journal:create",
  "journal:append",
  "journal:read",
  "journal:find",
  "journal:verify",
  "journal:seal",
  "journal:artifact:write",
  "journal:source:gateway_observed",
  "journal:source:server_observed",
  "journal:source:imported",
  "journal:admin",
] as const;
export type Permission = (typeof permissions)[number];

export interface Grant {
  permissions: readonly Permission[];
  /** When set, no other journal exists for the caller. */
  journalIds?: readonly string[] | undefined;
  /** A confined caller must leave room on the disk for others. Every token is confined. */
  isConfined?: boolean | undefined;
  /** A token's limits. */
  quotaBytes?: number | undefined;
  rate?: Rate | undefined;
}

export interface Caller {
  tenantId: string;
  writer: Identity;
  grant: Grant;
}

/** A caller whose token is valid, or who came through a mount. */
export interface Authenticated {
  api: JournalApi;
  grant: Grant;
  /** How the store redacts. A mount does not tell, since its user may be an agent that should not know. */
  redaction?: RedactionRules | undefined;
  /** Called once for each request. It throws when the caller makes too many. */
  onRequest?: (() => void) | undefined;
  /** Records that a request of this caller's was refused. */
  onDenied?(summary: Record<string, unknown>): void;
  /** Those of these idempotency keys that appends to the journal have used. Only a token's caller has it. */
  findUsedKeys?(journalId: string, keys: readonly string[]): Promise<Set<string>>;
}

export const defaultTenant = "local";

/** Whoever runs this process, and so can open the database. */
export function adminIdentity(): Identity {
  return { id: String(process.getuid?.()), type: "uid" };
}

export const adminGrant: Grant = { permissions: ["journal:admin"] };

/** What a mount may do unless it is told otherwise: everything ordinary. */
export const ordinaryGrant: Grant = {
  permissions: permissions.filter((name) => name !== "journal:admin" && !name.startsWith("journal:source:")),
};

export function grantOfTerms(terms: WriterTerms): Grant {
  return { permissions: terms.permissions as Permission[], journalIds: terms.journals ?? undefined };
}

export function holds(grant: Grant, permission: Permission): boolean {
  return grant.permissions.includes(permission) || grant.permissions.includes("journal:admin");
}

/** Any one of `sufficient` will do. */
export function requirePermission(grant: Grant, ...sufficient: Permission[]): void {
  if (sufficient.some((permission) => holds(grant, permission))) return;
  throw new JournalError("forbidden", `this needs the permission ${sufficient.join(" or ")}`);
}

export function requireSource(grant: Grant, source: Source): void {
  if (source !== "self_reported") requirePermission(grant, `journal:source:${source}`);
}

export function isVisible(grant: Grant, journalId: string): boolean {
  if (grant.journalIds && !grant.journalIds.includes(journalId)) return false;
  return journalId !== systemJournalId || holds(grant, "journal:admin");
}

/** Takes `read` for `journal:read`, and so on. */
export function parsePermission(text: string): Permission {
  const name = text.trim().toLowerCase();
  const permission = permissions.find((known) => known === name || known === `journal:${name}`);
  if (permission) return permission;
  throw new JournalError(
    "validation_failed",
    `unknown permission ${quote(text)}; use one of: ${permissions.join(", ")}`,
  );
}

export function checkTenantId(tenantId: string): void {
  if (/^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$/.test(tenantId)) return;
  throw new JournalError(
    "validation_failed",
    `tenant ${quote(tenantId)} must be up to 64 letters, digits, "_", "." and "-"`,
  );
}

export interface MountScope {
  journalIds?: readonly string[] | undefined;
  appendOnly?: boolean | undefined;
  readOnly?: boolean | undefined;
  source?: Source | undefined;
}

export function mountGrant({ journalIds, appendOnly, readOnly, source = "self_reported" }: MountScope): Grant {
  if (readOnly) return { journalIds, permissions: ["journal:read", "journal:find", "journal:verify"] };
  const granted: Permission[] = appendOnly ? ["journal:append"] : [...ordinaryGrant.permissions];
  const isConfined = appendOnly || journalIds !== undefined;
  return {
    journalIds,
    isConfined,
    permissions: source === "self_reported" ? granted : [...granted, `journal:source:${source}`],
  };
}
