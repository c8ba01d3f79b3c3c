import { isJsonObject, type Json, JsonNumber, type JsonObject, setMember } from "../json/json.js";
import { findInArguments, findInCommand } from "./commands/command-secrets.js";
import { DecodedText } from "./decoded-text.js";
import { findInText, hasHint } from "./find-in-text.js";
import { RepeatedSecrets } from "./repeated-secrets.js";
import { isProseOrPath, kindOfName } from "./secret-names.js";
import { isSecretUnder, looksChosen, looksRandom } from "./secret-values.js";
import { endOfMatch, mergeSpans, redactedMark, replaceSpans, type Span, shiftSpans } from "./spans.js";

export type SecretFinder = (text: string) => Span[];
/** `key` is that of the member which held the secret. Undefined leaves the fingerprint out. */
export type Fingerprinter = (secret: string, key: string) => string | undefined;

const commandKeys = new Set(
  `command commands cmd cmdline command_line commandLine CommandLine Command Cmd shell_command shellCommand script argv
  entrypoint Entrypoint full_command bash_command process.command_line process.command_args`.split(/\s+/),
);
const commandListKeys = new Set(["commands", "script"]);
const argumentKeys = new Set(["args", "arguments", "Args"]);
/** In `{"name":"DB_PASSWORD","value":…}`, one member names another. */
const nameKeys = ["name", "Name", "key", "Key", "ParameterKey", "header", "field", "variable", "label"];
const namingKeysOf = new Map([
  ...["value", "Value", "ParameterValue", "default", "defaultValue"].map((key) => [key, nameKeys] as const),
  // What a browser's tool types into a form.
  ["text", ["element", "selector", "label"]],
]);
/** Everything within these is a secret, whatever it is called. */
const collection = /(?:secrets|passwords|tokens|api_?keys|cookies)$/i;
const describingKey = /^(?:id|name|key)$|(?:_id|Id|_fingerprint)$/;
/** A command in arguments that are JSON within a string. */
const commandMember = /"(?:command|cmd)" ?: ?(?=["[])/g;
const nextItem = /[\s,[]{1,64}(?=")/y;
const jsonEscape = /\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])/g;

/** The secrets in a string under a JSON key or a label. */
export function findUnderName(name: string, text: string): Span[] {
  const kind = kindOfName(name);
  if (kind && isSecretUnder(name, kind, text)) return [[0, text.length]];
  // A header that holds a scheme before its secret, such as `Basic …`, or cookies.
  const header = kind && /(?:authorization|cookie)$/i.exec(name)?.[0];
  if (header && findInText(`${header}: ${text}`).length > 0) return [[0, text.length]];
  if (argumentKeys.has(name) && text.startsWith("{")) return findInEncodedArguments(text);
  return isCommandKey(name) ? findInCommand(text) : findInText(text);
}

function isCommandKey(name: string): boolean {
  return commandKeys.has(name) || argumentKeys.has(name);
}

function findInEncodedArguments(json: string): Span[] {
  const found: Span[][] = [];
  let position = 0;
  for (const { 0: member, index } of json.matchAll(commandMember)) {
    if (index < position) continue;
    const valueStart = index + member.length;
    const isList = json[valueStart] === "[";
    const strings = isList ? stringsOfList(json, valueStart) : [stringAt(json, valueStart)];
    const words = strings.map(([start, end]) =>
      DecodedText.of(json.slice(start, end), jsonEscape, (code) => JSON.parse(`"${code}"`)),
    );
    const texts = words.map((word) => word.text);
    const inWords = texts.length === 1 ? texts.map(findInCommand) : findInWordList(texts, undefined);
    found.push(shiftSpans(findInText(json.slice(position, valueStart)), position));
    position = valueStart;
    for (const [wordIndex, [start, end]] of strings.entries()) {
      const spans = inWords[wordIndex]?.map((span) => (words[wordIndex] as DecodedText).sourceSpan(span));
      found.push(shiftSpans(spans ?? [], start));
      position = end;
    }
  }
  found.push(shiftSpans(findInText(json.slice(position)), position));
  return found.flat();
}

/** What the JSON string holds whose opening quote is at `quoteAt`. */
function stringAt(json: string, quoteAt: number): Span {
  let end = quoteAt + 1;
  while (end < json.length && json[end] !== '"') end += json[end] === "\\" ? 2 : 1;
  return [quoteAt + 1, end];
}

function stringsOfList(json: string, listStart: number): Span[] {
  const strings: Span[] = [];
  for (let position = listStart; ; ) {
    const quoteAt = endOfMatch(nextItem, json, position);
    if (quoteAt === position) return strings;
    const string = stringAt(json, quoteAt);
    strings.push(string);
    position = string[1] + 1;
  }
}

/** Redacts the JSON of one entry. A value with no secret in it is returned as it is, and never copied. */
export class JsonRedaction {
  readonly #findExtra: SecretFinder | undefined;
  #repeated: RepeatedSecrets | undefined;
  #isFindingRepeats = false;

  constructor(findExtra: SecretFinder | undefined) {
    this.#findExtra = findExtra;
  }

  /** From now on, the secrets that were found so far are also taken out wherever else they are. False if there are none. */
  startFindingRepeats(): boolean {
    this.#isFindingRepeats = this.#repeated?.isEmpty === false;
    return this.#isFindingRepeats;
  }

  /** With `fingerprint`, a member that was all secret gets a sibling `<key>_fingerprint`. */
  value(value: Json, name: string, fingerprint?: Fingerprinter): Json {
    if (typeof value === "string") return this.#replace(value, findUnderName(name, value), isCommandKey(name));
    if (Array.isArray(value)) return this.#array(value, name, fingerprint);
    if (isJsonObject(value)) return this.members(value, name, fingerprint);
    const isNumber = typeof value === "number" || value instanceof JsonNumber;
    const isPassword =
      isNumber && kindOfName(name) === "sure" && /pass(?:word|wd|code)/i.test(name) && String(value).length >= 4;
    return isPassword ? redactedMark : value;
  }

  members(object: JsonObject, objectName: string, fingerprint?: Fingerprinter): JsonObject {
    const keys = Object.keys(object);
    let copy: JsonObject | undefined;
    let renamed = 0;
    for (let index = 0; index < keys.length; index++) {
      const givenKey = keys[index] as string;
      const given = object[givenKey] as Json;
      const redactedKey = this.#replace(givenKey, findInText(givenKey), false);
      const value = this.#member(object, objectName, givenKey, fingerprint);
      if (!copy && value === given && redactedKey === givenKey) continue;
      copy ??= someMembers(object, keys.slice(0, index));
      let key = redactedKey;
      // Two keys that differed only in their secrets must both survive.
      while (key !== givenKey && (Object.hasOwn(copy, key) || Object.hasOwn(object, key))) {
        renamed++;
        key = `${redactedKey}#${renamed}`;
      }
      setMember(copy, key, value);
      if (value !== redactedMark || given === value || Object.hasOwn(object, `${key}_fingerprint`)) continue;
      const print = fingerprint?.(String(given), key);
      if (print) copy[`${key}_fingerprint`] = print;
    }
    return copy ?? object;
  }

  #member(object: JsonObject, objectName: string, key: string, fingerprint?: Fingerprinter): Json {
    const value = object[key] as Json;
    if (Array.isArray(value) && argumentKeys.has(key)) {
      const program = object.command ?? object.cmd ?? object.program;
      return this.#array(value, key, fingerprint, typeof program === "string" ? program : "");
    }
    if (typeof value === "string") {
      const within = nameWithin(objectName, key);
      // Plain words in such an object are more often a state or a note than a secret.
      const ownName = within !== key && looksChosen(value) ? within : key;
      return this.value(value, nameGivenByMembers(object, objectName, key) ?? ownName);
    }
    if (!Array.isArray(value) && !isJsonObject(value)) return this.value(value, key);
    return this.value(value, secretNameBeside(object, key) ?? nameWithin(objectName, key), fingerprint);
  }

  /** Strings side by side may be a command's words, or a name and its value. `program` is the one that they are given to. */
  #array(items: Json[], name: string, fingerprint?: Fingerprinter, program?: string): Json[] {
    const words = items.map((item) => (typeof item === "string" ? item : ""));
    const isCommand = isCommandKey(name);
    const inWords = isCommand || words.some(isOption) ? findInWordList(words, program) : [];
    // A command's words are read only as words. A list of whole commands is read one by one too.
    const areOnlyWords = isCommand && !commandListKeys.has(name) && (items.length > 1 || Boolean(program));
    let copy: Json[] | undefined;
    for (const [index, item] of items.entries()) {
      let value: Json;
      if (typeof item === "string") {
        const own = areOnlyWords ? [] : findUnderName(nameOfItem(words, index) ?? name, item);
        value = this.#replace(item, own.concat(inWords[index] ?? []), isCommand);
      } else value = this.value(item, name, fingerprint);
      if (value === item) continue;
      copy ??= [...items];
      copy[index] = value;
    }
    return copy ?? items;
  }

  #replace(text: string, found: Span[], isCommand: boolean): string {
    let spans = this.#findExtra ? found.concat(this.#findExtra(text)) : found;
    // An agent could hide a word of its command by calling it a password somewhere else.
    if (this.#isFindingRepeats && !isCommand) spans = spans.concat(this.#repeated?.find(text) ?? []);
    if (spans.length === 0) return text;
    spans = mergeSpans(spans);
    this.#repeated ??= new RepeatedSecrets();
    if (!this.#isFindingRepeats) for (const [start, end] of spans) this.#repeated.add(text.slice(start, end));
    return replaceSpans(text, spans);
  }
}

function someMembers(object: JsonObject, keys: readonly string[]): JsonObject {
  const some: JsonObject = {};
  for (const key of keys) setMember(some, key, object[key] as Json);
  return some;
}

function isOption(word: string): boolean {
  return word.startsWith("-") && !word.includes(" ");
}

/** The secrets in each of a command's words. */
function findInWordList(words: readonly string[], program: string | undefined): Span[][] {
  const spans: Span[][] = [];
  if (!hasHint(program ?? "") && !words.some(hasHint)) return spans;
  // A list with no program of its own gets an empty one, so that its first word is not taken for it.
  const lead = program !== undefined || isOption(words[0] ?? "") ? [program ?? ""] : [];
  for (const [index, span] of findInArguments([...lead, ...words])) {
    if (index < lead.length) continue;
    spans[index - lead.length] ??= [];
    spans[index - lead.length]?.push(span);
  }
  return spans;
}

/** The secret's name that a member has from the members beside it, or from the object that it is in. */
function nameGivenByMembers(object: JsonObject, objectName: string, key: string): string | undefined {
  const sibling = secretNameBeside(object, key);
  if (sibling) return sibling;
  if (!kindOfName(objectName) || kindOfName(key) || isCommandKey(key)) return undefined;
  const isWithin = namingKeysOf.get(key) === nameKeys || (collection.test(objectName) && !describingKey.test(key));
  return isWithin ? objectName : undefined;
}

function secretNameBeside(object: JsonObject, key: string): string | undefined {
  const names = namingKeysOf.get(key)?.map((namingKey) => object[namingKey]);
  return names?.find((name): name is string => typeof name === "string" && kindOfName(name) !== undefined);
}

/** Within an object that surely holds a secret, `{"password":{"old":…}}` reads as `password_old` would. */
function nameWithin(objectName: string, key: string): string {
  if (kindOfName(objectName) !== "sure" || isProseOrPath(objectName) || kindOfName(key) || isCommandKey(key))
    return key;
  const joined = `${objectName}_${key}`;
  return kindOfName(joined) ? joined : key;
}

/** The string before an item, if it names a secret and the item is not just one more name in a list. */
function nameOfItem(words: readonly string[], index: number): string | undefined {
  const name = words[index - 1] ?? "";
  const value = words[index] as string;
  if (index % 2 === 0 || !kindOfName(name) || /[\s=]/.test(name)) return undefined;
  const isHeader = /(?:authorization|cookie)$/i.test(name) && /[ =]/.test(value);
  return isHeader || looksRandom(value, 10) || (words.length === 2 && looksChosen(value) && !kindOfName(value))
    ? name
    : undefined;
}
