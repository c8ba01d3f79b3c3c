import type { JournalError } from "../core/errors.js";

/** Whether a sender should keep its batch and try again. A full disk may be cleared, but a token's quota stays used. */
export function isPassing({ retryable, code, message }: JournalError): boolean {
  return retryable || (code === "storage_full" && !message.includes("quota"));
}
