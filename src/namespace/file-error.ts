import { type ErrorCode, JournalError } from "../core/errors.js";

type FileErrorCode = "not_permitted" | "too_many_open_files" | "locked" | "deadlock" | "too_many_locks";
export type FailureCode = ErrorCode | FileErrorCode;

/** A refusal that has a meaning for files alone, and so no `JournalError` code. */
export class FileError extends Error {
  override readonly name: string = "FileError";
  readonly code: FileErrorCode;

  constructor(code: FileErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/**
 * The code and message that a caller may see. An unexpected error's text may hold anything, so only the log gets it.
 */
export function describeFailure(error: unknown): { code: FailureCode; message: string } {
  if (error instanceof JournalError || error instanceof FileError) return { code: error.code, message: error.message };
  return { code: "internal", message: "the daemon failed unexpectedly; its log says more" };
}
