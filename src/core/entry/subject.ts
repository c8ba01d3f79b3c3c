import { quote } from "../errors.js";
import { checkByteLength, maxSubjectBytes, maxSubjectsPerEntry, tooLarge } from "../limits.js";
import { sortStrings } from "../sort-strings.js";
import { invalid, normalizeName, optionalList, requireString } from "./fields.js";

/** Marks an entry that was acknowledged before the server had it. It is one more than an entry may otherwise have. */
export const spooledSubject = "delivery:spooled";

const alreadyNormal = /^[a-z][a-z0-9_.-]{0,63}:[ -~]{1,8192}$/;

function normalizeSubject(value: unknown): string {
  const subject = requireString(value, "a subject");
  if (alreadyNormal.test(subject)) return subject;
  const colon = subject.indexOf(":");
  if (colon < 1 || colon === subject.length - 1) {
    throw invalid(`subject ${quote(subject)} must be type:id, such as file:/src/main.ts`);
  }
  const id = nfc(subject.slice(colon + 1), maxSubjectBytes, "a subject's id");
  return `${normalizeName(subject.slice(0, colon), "subject type", 64)}:${id}`;
}

/** Sorted, each once. */
export function normalizeSubjects(value: unknown): string[] {
  const given = optionalList(value, "subjects");
  const sorted = sortStrings(given.map(normalizeSubject));
  const subjects = sorted.filter((subject, index) => index === 0 || subject !== sorted[index - 1]);
  const isTooMany = subjects.length > maxSubjectsPerEntry + Number(subjects.includes(spooledSubject));
  if (isTooMany) throw tooLarge("subjects", maxSubjectsPerEntry, "for one entry");
  return subjects;
}

/** Composes text, within a limit on its bytes. */
export function nfc(text: string, maxBytes: number, what: string): string {
  // Composing a long run of marks takes quadratic time, and cannot shrink text this much.
  if (text.length > 4 * maxBytes) throw tooLarge(what, maxBytes, "bytes");
  const composed = text.toWellFormed().normalize("NFC");
  checkByteLength(composed, maxBytes, what);
  return composed;
}
