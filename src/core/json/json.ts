import { JournalError, quote } from "../errors.js";
import { maxEntryValues, maxJsonDepth, tooLarge } from "../limits.js";
import { utf16Refusal } from "../mistakes.js";

/** A number token that a JavaScript number would round or respell, such as `1.0` or `725653563933458432`. */
export class JsonNumber {
  readonly token: string;

  constructor(token: string) {
    this.token = token;
  }

  toString(): string {
    return this.token;
  }
}

export type Json = null | boolean | number | string | JsonNumber | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof JsonNumber);
}

const sparseIndex = 2 ** 31;

export function setMember(object: JsonObject, key: string, value: Json): void {
  // V8 gives `{"999":0}` room for a thousand members, unless the object has held a far larger index.
  if (key.length <= 4 && key.charCodeAt(0) <= Char.nine && !(sparseIndex in object)) {
    object[sparseIndex] = null;
    delete object[sparseIndex];
  }
  // Plain assignment would take `__proto__` as the object's prototype.
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/**
 * Unlike `JSON.parse`, keeps number tokens, refuses duplicate keys and deep nesting, and turns a lone
 * surrogate into U+FFFD.
 */
export function parseJson(text: string, maxDepth: number = maxJsonDepth, maxValues: number = text.length + 1): Json {
  return new JsonParser(text, maxDepth, maxValues).parseDocument();
}

// biome-ignore lint/suspicious/noConstEnum: the bundler writes its members in as literals, which keeps the parser fast
const enum Char {
  endOfText = -1,
  tab = 0x09,
  newline = 0x0a,
  carriageReturn = 0x0d,
  space = 0x20,
  quotationMark = 0x22,
  comma = 0x2c,
  nine = 0x39,
  colon = 0x3a,
  openBracket = 0x5b,
  backslash = 0x5c,
  closeBracket = 0x5d,
  f = 0x66,
  n = 0x6e,
  t = 0x74,
  openBrace = 0x7b,
  closeBrace = 0x7d,
}

const numberToken = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

/** Keys repeat from one entry to the next, and V8 finds a member far sooner by a string that has been a key before. */
const recentKeys: string[] = new Array(1024).fill("");
const maxRecentKeyChars = 40;

class JsonParser {
  readonly #text: string;
  readonly #maxDepth: number;
  #valuesLeft: number;
  #position = 0;

  constructor(text: string, maxDepth: number, maxValues: number) {
    this.#valuesLeft = maxValues;
    this.#text = text;
    this.#maxDepth = maxDepth;
  }

  parseDocument(): Json {
    const value = this.#value(0);
    this.#expectEnd();
    return value;
  }

  #value(depth: number): Json {
    this.#valuesLeft--;
    if (this.#valuesLeft < 0) throw tooLarge("the JSON", maxEntryValues, "values");
    switch (this.#peekToken()) {
      case Char.quotationMark:
        return this.#string();
      case Char.openBrace:
        return this.#object(depth);
      case Char.openBracket:
        return this.#array(depth);
      case Char.t:
        return this.#literal("true", true);
      case Char.f:
        return this.#literal("false", false);
      case Char.n:
        return this.#literal("null", null);
      default:
        return this.#number();
    }
  }

  #object(depth: number): JsonObject {
    const object: JsonObject = {};
    let hasMore = this.#stepInto(Char.closeBrace, depth);
    while (hasMore) {
      if (this.#peekToken() !== Char.quotationMark) throw this.#expected("a key in double quotes");
      const key = this.#key();
      if (Object.hasOwn(object, key)) throw new JournalError("bad_request", `bad JSON: duplicate key ${quote(key)}`);
      if (this.#peekToken() !== Char.colon) throw this.#expected('":"');
      this.#position++;
      setMember(object, key, this.#value(depth + 1));
      hasMore = this.#stepOverSeparator(Char.closeBrace);
    }
    return object;
  }

  #array(depth: number): Json[] {
    const array: Json[] = [];
    let hasMore = this.#stepInto(Char.closeBracket, depth);
    while (hasMore) {
      array.push(this.#value(depth + 1));
      hasMore = this.#stepOverSeparator(Char.closeBracket);
    }
    // An array that was pushed to has room for 16 more items, and its copy has none.
    return array.slice();
  }

  /** Steps over an opening bracket, and tells whether anything is inside. */
  #stepInto(closer: number, depth: number): boolean {
    if (depth >= this.#maxDepth) throw tooLarge("the nesting", maxJsonDepth, "levels");
    this.#position++;
    if (this.#peekToken() !== closer) return true;
    this.#position++;
    return false;
  }

  /** Steps over a comma or the closing bracket, and tells whether more follows. */
  #stepOverSeparator(closer: number): boolean {
    const code = this.#peekToken();
    if (code !== Char.comma && code !== closer) throw this.#expected(`"," or "${String.fromCharCode(closer)}"`);
    this.#position++;
    return code === Char.comma;
  }

  #key(): string {
    const text = this.#text;
    const start = this.#position + 1;
    const slot =
      (text.charCodeAt(start) * 961 + text.charCodeAt(start + 1) * 31 + text.charCodeAt(start + 4)) &
      (recentKeys.length - 1);
    const recent = recentKeys[slot] as string;
    if (text.charCodeAt(start + recent.length) === Char.quotationMark && text.startsWith(recent, start)) {
      this.#position = start + recent.length + 1;
      return recent;
    }
    const key = this.#string();
    const hasEscapes = this.#position !== start + key.length + 1;
    if (!hasEscapes && key.length <= maxRecentKeyChars) recentKeys[slot] = key;
    return key;
  }

  #string(): string {
    const text = this.#text;
    const start = this.#position + 1;
    let end = start;
    let code = text.charCodeAt(end);
    while (code !== Char.quotationMark) {
      // Past the end of the text, the code is NaN.
      if (code === Char.backslash || !(code >= Char.space)) return this.#escapedString();
      end++;
      code = text.charCodeAt(end);
    }
    this.#position = end + 1;
    return text.slice(start, end);
  }

  #escapedString(): string {
    const end = closingQuote(this.#text, this.#position);
    try {
      const value: string = JSON.parse(this.#text.slice(this.#position, end + 1));
      this.#position = end + 1;
      return value.toWellFormed();
    } catch {
      throw this.#badString(end < 0 ? this.#text.length : end);
    }
  }

  #badString(end: number): JournalError {
    const text = this.#text;
    let position = this.#position;
    while (position < end && text.charCodeAt(position) >= Char.space) position++;
    if (position === end && end < text.length)
      return this.#expected("a string with valid escapes (write a backslash as \\\\)");
    this.#position = position;
    return this.#expected(position < end ? "an escape such as \\t in place of a control character" : "a closing quote");
  }

  #number(): number | JsonNumber {
    numberToken.lastIndex = this.#position;
    if (!numberToken.test(this.#text)) throw this.#expected("a value");
    const token = this.#text.slice(this.#position, numberToken.lastIndex);
    this.#position = numberToken.lastIndex;
    const value = Number(token);
    const isExact = String(value) === token && (Number.isSafeInteger(value) || !Number.isInteger(value));
    return isExact ? value : new JsonNumber(token);
  }

  #literal(word: string, value: Json): Json {
    if (!this.#text.startsWith(word, this.#position)) throw this.#expected("a value");
    this.#position += word.length;
    return value;
  }

  /** Skips white space and returns the next code unit, or `Char.endOfText`. */
  #peekToken(): number {
    for (; this.#position < this.#text.length; this.#position++) {
      const code = this.#text.charCodeAt(this.#position);
      if (code !== Char.space && code !== Char.newline && code !== Char.carriageReturn && code !== Char.tab)
        return code;
    }
    return Char.endOfText;
  }

  #expectEnd(): void {
    if (this.#peekToken() !== Char.endOfText) throw this.#expected("nothing more");
  }

  // The text itself stays out of the message: it may hold a secret.
  #expected(what: string): JournalError {
    if (this.#text.slice(0, 2).includes("\0")) return utf16Refusal();
    const where = this.#position < this.#text.length ? `at character ${this.#position + 1}` : "at the end";
    return new JournalError("bad_request", `bad JSON ${where}: expected ${what}`);
  }
}

/** Where the string that opens at `opening` ends, or -1. */
function closingQuote(text: string, opening: number): number {
  let position = text.indexOf('"', opening + 1);
  while (position >= 0 && isEscaped(text, position)) position = text.indexOf('"', position + 1);
  return position;
}

function isEscaped(text: string, position: number): boolean {
  let backslashes = 0;
  while (text.charCodeAt(position - backslashes - 1) === Char.backslash) backslashes++;
  return backslashes % 2 === 1;
}
