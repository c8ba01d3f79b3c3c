import { listAt, objectAt } from "../agents/event-members.js";
import { JournalError, quote } from "../core/errors.js";
import { isJsonObject, type Json, JsonNumber, type JsonObject, parseJson } from "../core/json/json.js";
import { decodeUtf8 } from "../core/json/record-bytes.js";
import { maxEntryValues, maxJsonDepth } from "../core/limits.js";
import {
  addField,
  bytesValue,
  checkDepth,
  doubleValue,
  type Field,
  finished,
  integerValue,
  type Message,
  type Scalar,
} from "./messages.js";

/** The protocol asks for numbers, but protobuf's own printers write these names. */
const enumNumbers = new Map<Json, number>(
  [
    ["UNSPECIFIED", "INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER"].map((name) => `SPAN_KIND_${name}`),
    ["UNSET", "OK", "ERROR"].map((name) => `STATUS_CODE_${name}`),
    ["UNSPECIFIED", ...["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"].flatMap(withSteps)].map(
      (name) => `SEVERITY_NUMBER_${name}`,
    ),
  ].flatMap((names) => names.map((name, number) => [name, number] as const)),
);

function withSteps(level: string): string[] {
  return [level, `${level}2`, `${level}3`, `${level}4`];
}

const numberText = /^(?:-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|NaN|-?Infinity)$/;

/** For each type, what it must be, and how it is read. Undefined means that the value is not one. */
const scalars: Record<Scalar, [expected: string, read: (value: Json) => Json | undefined]> = {
  string: ["a string", (value) => (typeof value === "string" ? value : undefined)],
  bool: ["true or false", (value) => (typeof value === "boolean" ? value : undefined)],
  int32: ["a 32-bit integer", (value) => enumNumbers.get(value) ?? smallInteger(value)],
  fixed32: ["a 32-bit integer", smallInteger],
  int64: ["a 64-bit integer", (value) => integerWithin(value, -(2n ** 63n), 2n ** 64n, integerValue)],
  fixed64: ["nanoseconds since 1970", (value) => integerWithin(value, 0n, 2n ** 64n, String)],
  double: ["a number", (value) => (numberText.test(tokenOf(value)) ? doubleValue(Number(tokenOf(value))) : undefined)],
  id: ["an id in hex", (value) => (isHex(value) ? value.toLowerCase() : undefined)],
  bytes: ["base64", (value) => (isBase64(value) ? bytesValue(Buffer.from(value, "base64")) : undefined)],
};

export function readJson(bytes: Buffer, request: Message): JsonObject {
  // trim() also takes a byte order mark.
  const document = parseJson(decodeUtf8(bytes, "the body").trim() || "{}", maxJsonDepth, maxEntryValues);
  const ignored = ignoredList(document, request);
  const fields = readMessage(document, request, "the body", 0) as JsonObject;
  // Unknown fields are ignored, but to acknowledge a whole batch of another signal or shape would lose it.
  if (ignored === undefined || holdsRecords(fields)) return fields;
  throw new JournalError("bad_request", `/v1/${request.name} does not take ${quote(ignored)}`);
}

/** The name of an unknown list of objects, among those that lead to the records. */
function ignoredList(given: Json, message: Message): string | undefined {
  for (const [key, value] of Object.entries(objectAt(given))) {
    if (!Array.isArray(value)) continue;
    const type = message.byName.get(key)?.type;
    if (type === undefined && value.some(isJsonObject)) return key;
    if (typeof type !== "object" || !/^(?:Resource|Scope)(?:Spans|Logs)$/.test(type.name)) continue;
    for (const item of value) {
      const name = ignoredList(item, type);
      if (name !== undefined) return name;
    }
  }
  return undefined;
}

function holdsRecords(fields: Json): boolean {
  const { spans, log_records, resource_spans, resource_logs, scope_spans, scope_logs } = objectAt(fields);
  const groups = listAt(resource_spans ?? resource_logs ?? scope_spans ?? scope_logs);
  return (spans ?? log_records) !== undefined || groups.some(holdsRecords);
}

function readMessage(given: Json, message: Message, name: string, depth: number): Json {
  checkDepth(depth);
  if (!isJsonObject(given)) throw mustBe(name, "an object");
  const fields: JsonObject = {};
  for (const key of Object.keys(given)) {
    const field = message.byName.get(key);
    const value = given[key] as Json;
    if (!field || value === null) continue;
    if (!field.isList) addField(fields, message, field, readValue(value, field, key, depth));
    else if (!Array.isArray(value)) throw mustBe(key, "a list");
    else for (const item of value) addField(fields, message, field, readValue(item ?? {}, field, key, depth));
    // The request would otherwise be in memory twice.
    given[key] = null;
  }
  return finished(message, fields);
}

function readValue(given: Json, { type }: Field, name: string, depth: number): Json {
  if (typeof type !== "string") return readMessage(given, type, name, depth + 1);
  const [expected, read] = scalars[type];
  const value = read(given);
  if (value === undefined) throw mustBe(name, expected);
  return value;
}

/** A number may also be written as a string. */
function tokenOf(value: Json): string {
  return typeof value === "string" || typeof value === "number" || value instanceof JsonNumber ? String(value) : "";
}

function integerWithin(value: Json, min: bigint, end: bigint, convert: (integer: bigint) => Json): Json | undefined {
  const match = /^(-?\d{1,20})(?:\.(\d{1,20}))?(?:[eE]\+?(\d{1,2}))?$/.exec(tokenOf(value));
  if (!match) return undefined;
  const [, whole, fraction = "", exponent = "0"] = match;
  const scaled = BigInt(whole + fraction) * 10n ** BigInt(exponent);
  const divisor = 10n ** BigInt(fraction.length);
  const integer = scaled / divisor;
  return scaled % divisor === 0n && integer >= min && integer < end ? convert(integer) : undefined;
}

function smallInteger(value: Json): Json | undefined {
  return value === 0 ? 0 : integerWithin(value, -(2n ** 31n), 2n ** 32n, Number);
}

function isHex(value: Json): value is string {
  return typeof value === "string" && value.length % 2 === 0 && !/[^0-9a-f]/i.test(value);
}

function isBase64(value: Json): value is string {
  return typeof value === "string" && !/[^\w+/=-]/.test(value);
}

function mustBe(name: string, expected: string): JournalError {
  return new JournalError("bad_request", `the body is not OTLP in JSON: ${name} must be ${expected}`);
}
