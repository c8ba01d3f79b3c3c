import { constants } from "node:os";
import { describeFailure, type FailureCode } from "../namespace/file-error.js";

const errnoNames: Record<FailureCode, keyof typeof constants.errno> = {
  bad_request: "EINVAL",
  validation_failed: "EINVAL",
  payload_too_large: "EFBIG",
  journal_closed: "EPERM",
  not_permitted: "EPERM",
  unauthenticated: "EACCES",
  forbidden: "EACCES",
  not_found: "ENOENT",
  gone: "ENOENT",
  journal_history_conflict: "ESTALE",
  conflict: "EEXIST",
  storage_full: "ENOSPC",
  too_many_open_files: "ENFILE",
  locked: "EAGAIN",
  deadlock: "EDEADLK",
  too_many_locks: "ENOLCK",
  // Not EAGAIN: programs would resend a write of which a part may be stored.
  rate_limited: "EIO",
  unavailable: "EIO",
  storage_inconsistency: "EIO",
  internal: "EIO",
};

export function errnoFor(error: unknown): number {
  return constants.errno[errnoNames[describeFailure(error).code]];
}
