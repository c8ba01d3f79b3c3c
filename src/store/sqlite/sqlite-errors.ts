import { JournalError } from "../../core/errors.js";
import { WriteConflict } from "../database.js";

/** Turns SQLite's error into one of ours, which a client may see. */
export function translateError(cause: Error & { code: string }, file = "the store"): Error {
  const isAnyOf = (...codes: string[]): boolean =>
    codes.some((code) => String(cause.code).startsWith(`SQLITE_${code}`));
  if (isAnyOf("CONSTRAINT")) return new WriteConflict(cause.message, { cause });
  if (isAnyOf("FULL")) return new JournalError("storage_full", `${file}'s disk is full`, { cause });
  // The write-ahead log's index grows after the sync, so this commit may be on the disk: its outcome is unknown.
  if (isAnyOf("IOERR_SHMSIZE")) return new JournalError("unavailable", `${file}'s disk is full`, { cause });
  if (isAnyOf("BUSY", "LOCKED", "PROTOCOL")) {
    return new JournalError("unavailable", `another process holds ${file}'s lock`, { cause });
  }
  if (isAnyOf("IOERR", "CANTOPEN")) {
    return new JournalError("unavailable", `${file}'s disk failed to read or write`, { cause });
  }
  if (isAnyOf("CORRUPT", "NOTADB")) {
    const message = `${file}'s file is damaged, or is not a journal database`;
    return new JournalError("storage_inconsistency", message, { cause });
  }
  return new JournalError("internal", `${file} failed; the daemon's log has the cause`, { cause });
}
