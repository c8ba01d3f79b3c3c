import { goesToSummary } from "../entry/entry-draft.js";
import { type Json, type JsonObject, setMember } from "../json/json.js";
import { maxSubjectBytes } from "../limits.js";
import { findInCommand } from "./commands/command-secrets.js";
import { findInText, jsonHasHint } from "./find-in-text.js";
import { type Fingerprinter, findUnderName, JsonRedaction, type SecretFinder } from "./json-redaction.js";
import { mergeSpans, redactedMark, replaceSpans, type Span, shiftSpans } from "./spans.js";

export type { Fingerprinter, SecretFinder };

const ownIdOrHash = /^(?:(?:jrn_|jre_|app_|tok_|mount:|spool:)[0-9a-z]{26}|(?:hmac-)?sha256:[0-9a-f]{64})$/;
const fingerprints = /"hmac-sha256:[0-9a-f]{64}"/g;
const commandSubject = /^\s*command\s*:/i;
/** Read as Latin-1, the last byte of a letter such as "à" is a no-break space, which would end a secret early. */
const spaceWithinLetter = /\xa0(?<=[\x80-\xbf\xc3-\xf4].)/g;
/** A mark can change how the text beside it reads, so what changed is redacted again, at most this often. */
const maxRounds = 4;
/** What fingerprints may add to an entry however small it is. */
const freeFingerprintChars = 16 * 1024;
const fingerprintMemberChars = ',"_fingerprint":"hmac-sha256:"'.length + 64;

/** Takes secrets out of what clients supply. Given its own output, it changes nothing. It does no I/O. */
export class Redactor {
  readonly #isOn: boolean;
  readonly #findExtra: SecretFinder | undefined;

  constructor({ isOn = true, extraFinder }: { isOn?: boolean; extraFinder?: SecretFinder | undefined } = {}) {
    this.#isOn = isOn;
    this.#findExtra = extraFinder && sparingOwnText(extraFinder);
  }

  /** A quick test of JSON text: false only if redaction would change nothing. */
  mayAffect(jsonText: string): boolean {
    return this.#isOn && (this.#findExtra !== undefined || jsonHasHint(jsonText));
  }

  /** Where the secrets in a file's text are, in order and without overlaps. It may be UTF-8 that was read as Latin-1. */
  spans(text: string): Span[] {
    return this.#isOn ? this.#withExtra(text, findInText(text.replace(spaceWithinLetter, "\xa1"))) : [];
  }

  text(text: string): string {
    return this.#redact(text, findInText);
  }

  /** Redacts the value of a label. Under a name such as `password`, all of it is secret. */
  namedText(name: string, text: string): string {
    return this.#redact(text, (current) => findUnderName(name, current));
  }

  /** The result depends on nothing else in the entry, so a search for the same subject finds it. */
  subject(subject: string): string {
    const redacted = this.#redact(subject, (current) => {
      const idStart = commandSubject.exec(current)?.[0].length;
      return idStart ? shiftSpans(findInCommand(current.slice(idStart)), idStart) : findInText(current);
    });
    // Marks can be longer than what they replace, and that must not get an entry refused.
    const hasOutgrownLimit =
      redacted !== subject &&
      Buffer.byteLength(redacted) > maxSubjectBytes &&
      Buffer.byteLength(subject) <= maxSubjectBytes;
    if (!hasOutgrownLimit) return redacted;
    const start = Buffer.from(redacted).toString("utf8", 0, maxSubjectBytes - 8);
    return `${start.slice(0, start.lastIndexOf("]") + 1)}…`;
  }

  /** With `fingerprint`, a member that was all secret gets a sibling `<key>_fingerprint`. */
  json(value: Json, fingerprint?: Fingerprinter): Json {
    if (!this.#isOn) return value;
    return settled(value, (current) => {
      const redaction = new JsonRedaction(this.#findExtra);
      const redacted = redaction.value(current, "", fingerprint);
      return redaction.startFindingRepeats() ? redaction.value(redacted, "", fingerprint) : redacted;
    });
  }

  /** Redacts an entry as a client wrote it. What is searched for is redacted on its own, as a search's filters are. */
  entry(entry: JsonObject, fingerprint?: Fingerprinter): JsonObject {
    if (!this.#isOn) return entry;
    const content: JsonObject = {};
    const envelope: JsonObject = {};
    for (const key of Object.keys(entry)) {
      const value = entry[key] as Json;
      if (goesToSummary(key, value)) setMember(content, key, value);
      else envelope[key] = key === "subjects" ? this.#subjects(value) : this.#field(value);
    }
    const redacted = this.json(content, fingerprint) as JsonObject;
    for (const key of Object.keys(redacted)) setMember(envelope, key, redacted[key] as Json);
    return envelope;
  }

  #subjects(value: Json): Json {
    if (!Array.isArray(value)) return this.#field(value);
    return value.map((item) => (typeof item === "string" ? this.subject(item) : item));
  }

  #field(value: Json): Json {
    return typeof value === "string" ? this.text(value) : this.json(value);
  }

  #redact(text: string, find: SecretFinder): string {
    if (!this.#isOn) return text;
    return settled(text, (current) => {
      const spans = this.#withExtra(current, find(current));
      return spans.length === 0 ? current : replaceSpans(current, spans);
    });
  }

  #withExtra(text: string, spans: Span[]): Span[] {
    return mergeSpans(this.#findExtra ? spans.concat(this.#findExtra(text)) : spans);
  }
}

/** A broad pattern of an operator's would otherwise refuse our own ids at random, and put marks within marks. */
function sparingOwnText(find: SecretFinder): SecretFinder {
  return (text) => {
    if (ownIdOrHash.test(text)) return [];
    return find(text).filter(([start, end]) => {
      const around = text.slice(Math.max(0, end - redactedMark.length), start + redactedMark.length);
      return !around.includes(redactedMark);
    });
  };
}

function settled<Value>(value: Value, redact: (value: Value) => Value): Value {
  let current = value;
  for (let round = 0; round < maxRounds; round++) {
    const next = redact(current);
    if (next === current) break;
    current = next;
  }
  return current;
}

/** Fingerprints would make an entry of many short secrets nine times its size, so they stop once they have added a quarter. */
export function limitFingerprints(fingerprint: Fingerprinter, entryChars: number): Fingerprinter {
  let roomChars = freeFingerprintChars + entryChars / 4;
  return (secret, key) => {
    roomChars -= key.length + fingerprintMemberChars;
    return roomChars < 0 ? undefined : fingerprint(secret, key);
  };
}

/** Canonical JSON as it would be under any fingerprint key, so that a rotation cannot turn a replay into a conflict. */
export function withoutFingerprints(json: string): string {
  return json.includes('_fingerprint":"hmac-') ? json.replace(fingerprints, '""') : json;
}
