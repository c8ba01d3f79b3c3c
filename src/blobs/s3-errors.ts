import { JournalError } from "../core/errors.js";

/** Whether S3 answered with one of these codes. */
export function isS3Error(error: unknown, ...names: string[]): boolean {
  return names.includes((error as Error).name);
}

/** For a catch: gives undefined where the credentials lack the right to a request, or the server does not know it. */
export function unlessWithheld(error: unknown): undefined {
  if (isS3Error(error, "AccessDenied", "NotImplemented", "MethodNotAllowed")) return undefined;
  return throwUnavailable(error);
}

export function throwUnavailable(cause: unknown): never {
  // An upload also fails with the error of the stream that it reads, which is ours.
  if (cause instanceof JournalError) throw cause;
  const { code, name } = cause as NodeJS.ErrnoException;
  throw new JournalError("unavailable", `the S3 artifact store failed (${code ?? name})`, { cause });
}
