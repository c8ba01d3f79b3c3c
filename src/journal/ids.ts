import { monotonicFactory } from "ulid";
import { JournalError, quote } from "./errors.js";

const nextUlid = monotonicFactory();

/** Names that the mount's root lists, so no journal can have them. */
const rootFileNames = ["clone", "index", "err", "help"];

/** Keys that a mount makes up start with this. Only that mount could replay one, so they expire. */
export const mountKeyPrefix = "mount:";

export function newId(prefix: "jrn" | "jre" | "app" | "req", nowMs: number = Date.now()): string {
  return `${prefix}_${nextUlid(nowMs).toLowerCase()}`;
}

export function newMountKey(): string {
  return mountKeyPrefix + nextUlid().toLowerCase();
}

/** Whether a journal could have this id. Those that start with `_` are the service's own. */
export function isJournalId(name: string): boolean {
  return /^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$/.test(name) && !rootFileNames.includes(name);
}

export function checkChosenJournalId(id: string): void {
  if (isJournalId(id) && !id.startsWith("_")) return;
  throw new JournalError(
    "validation_failed",
    `${quote(id)} cannot be a journal id: use up to 64 letters, digits, "_", "." and "-", start with a letter or digit, ` +
      `and avoid ${rootFileNames.join(", ")}`,
  );
}

export function checkIdempotencyKey(key: string): void {
  if (/^[A-Za-z0-9_.:-]{1,128}$/.test(key)) return;
  throw new JournalError("bad_request", 'an idempotency key must be 1 to 128 letters, digits, "_", ".", ":" or "-"');
}
