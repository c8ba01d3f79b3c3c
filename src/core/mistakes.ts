// Refusals of the mistakes that newcomers make. Each message is right on every interface, and an interface that has a
// better way out, such as a flag, adds that with `withRemedy`.
import { JournalError, quote } from "./errors.js";

/** A refusal crosses threads and HTTP as a code and a message, so each mistake is known by how its message begins. */
const openings = {
  missingType: "type is missing",
  array: 'a record must be a JSON object that starts with "{", but found "["',
  text: 'a record must be a JSON object that starts with "{"',
  notAnArray: 'expected "[" in a JSON array',
};

export type Remedies = Partial<Record<keyof typeof openings, string>>;

/** The same refusal, with the interface's own remedy if it has one. */
export function withRemedy<Failure>(error: Failure, remedies: Remedies): Failure | JournalError {
  if (!(error instanceof JournalError)) return error;
  const { code, message, entryIndex } = error;
  const mistake = (Object.keys(openings) as (keyof Remedies)[]).find((name) => message.startsWith(openings[name]));
  const remedy = mistake && remedies[mistake];
  return remedy ? new JournalError(code, `${message}; ${remedy}`, { entryIndex }) : error;
}

/** `keys` are those that the entry has. */
export function missingType(keys: readonly string[]): JournalError {
  const lookalike = keys.find((key) => key !== "type" && key.trim().toLowerCase() === "type");
  const remedy = lookalike
    ? `keys must match exactly, so rename ${quote(lookalike)} to "type"`
    : 'add a member such as "type":"note"';
  return new JournalError("validation_failed", `${openings.missingType}: ${remedy}`);
}

/** `found` describes what stood where a record should have begun. */
export function notAnObject(found: string): JournalError {
  return new JournalError("bad_request", `${openings.text}, but found ${found}`);
}

/** JSON begins with ASCII, so in UTF-16 it begins with a byte order mark, or has a zero in its first two bytes. */
export function beginsAsUtf16(first: number | undefined, second?: number): boolean {
  return first === 0xff || first === 0xfe || first === 0 || second === 0;
}

export function utf16Refusal(): JournalError {
  return new JournalError(
    "bad_request",
    'the input looks like UTF-16, and must be UTF-8: convert it with "iconv -f UTF-16 -t UTF-8" ' +
      '(UTF-16LE or UTF-16BE if it has no byte order mark), or save it in PowerShell with "-Encoding utf8"',
  );
}
