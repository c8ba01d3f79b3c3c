import { decodeTime, encodeTime, monotonicFactory } from "ulid";
import { JournalError, quote } from "./errors.js";
import { randomBytes, randomInt } from "./platform.js";

// The default source of randomness makes a system call for each character; randomInt draws from a pool.
const nextUlid = monotonicFactory(() => randomInt(32) / 32);
const ulidTimeLength = 10;
const ulidRandomLength = 16;
const ulidDigits = Buffer.from("0123456789abcdefghjkmnpqrstvwxyz");

/** Random digits are drawn many at a time, since each draw costs as much as a whole entry. */
const digitsPerDraw = 256 * ulidRandomLength;
let randomDigits = "";
let usedDigits = 0;

/** Names that the mount's root lists, so no journal can have them. */
const rootFileNames = ["clone", "index", "err", "help"];

export const systemJournalId = "_system";

/** Keys that a mount makes up start with this. Only that mount could replay one, so they expire. */
export const mountKeyPrefix = "mount:";

/** Keys that a spool makes up start with this. It may repeat one after any outage, so they never expire. */
export const spoolKeyPrefix = "spool:";

export function newId(prefix: "jrn" | "app" | "req" | "key" | "tok" | "seal"): string {
  return `${prefix}_${nextUlid().toLowerCase()}`;
}

/**
 * An entry's id carries its exact `observed_at`, so the index on time finds it and ids need none. Its other 80 bits are
 * fresh each time: they keep a guessable entry from being recovered from its hash.
 */
export function entryIdsAt(observedMs: number): () => string {
  const prefix = `jre_${timeDigits(observedMs)}`;
  return () => prefix + takeRandomDigits();
}

/** The last two digits count 1,024 ms, so the others are spelled only about once a second. */
let lastTime = { period: -1, digits: "" };

function timeDigits(ms: number): string {
  const period = Math.floor(ms / 1024);
  if (period !== lastTime.period) lastTime = { period, digits: encodeTime(period, ulidTimeLength - 2).toLowerCase() };
  const rest = ms - period * 1024;
  return lastTime.digits + String.fromCharCode(ulidDigits[rest >> 5] as number, ulidDigits[rest & 31] as number);
}

function takeRandomDigits(): string {
  if (usedDigits === randomDigits.length) {
    const digits = randomBytes(digitsPerDraw);
    for (let index = 0; index < digitsPerDraw; index++) {
      digits[index] = ulidDigits[(digits[index] as number) % ulidDigits.length] as number;
    }
    randomDigits = digits.toString("latin1");
    usedDigits = 0;
  }
  usedDigits += ulidRandomLength;
  return randomDigits.slice(usedDigits - ulidRandomLength, usedDigits);
}

export function observedMsOf(entryId: string): number | undefined {
  return /^jre_[0-7][0-9a-hjkmnp-tv-z]{25}$/.test(entryId) ? decodeTime(entryId.slice(4).toUpperCase()) : undefined;
}

export function newMountKey(): string {
  return mountKeyPrefix + timeDigits(Date.now()) + takeRandomDigits();
}

export function newSpoolKey(): string {
  return spoolKeyPrefix + timeDigits(Date.now()) + takeRandomDigits();
}

export function isGeneratedJournalId(id: string): boolean {
  return /^jrn_[0-9a-z]{26}$/.test(id);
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

/** For a caller who wants to change the journal. */
export function refuseSystemJournal(id: string): void {
  if (id === systemJournalId) throw new JournalError("forbidden", "only journalfs itself writes the system journal");
}

export function checkIdempotencyKey(key: string): void {
  if (/^[A-Za-z0-9_.:-]{1,128}$/.test(key)) return;
  throw new JournalError("bad_request", 'an idempotency key must be 1 to 128 letters, digits, "_", ".", ":" or "-"');
}
