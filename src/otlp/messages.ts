// OTLP's requests, and the one form that both encodings are read into: the protocol's own field names, ids in hex, times as
// digits, no field that has its default value, and attributes as plain JSON objects, which are redacted like any others.
import { isUtf8 } from "node:buffer";
import { type Json, JsonNumber, type JsonObject, setMember } from "../core/json/json.js";
import { tooLarge } from "../core/limits.js";

export type Signal = "traces" | "logs";
export type Encoding = "protobuf" | "json";
export type Scalar = "string" | "bool" | "int32" | "int64" | "fixed32" | "fixed64" | "double" | "id" | "bytes";

export interface Field {
  name: string;
  type: Scalar | Message;
  isList: boolean;
}

export interface Message {
  name: string;
  byNumber: Map<number, Field>;
  /** Under both of its spellings in JSON. */
  byName: Map<string, Field>;
}

/** As in protobuf's own libraries. */
const maxMessageDepth = 100;
/** Senders stop at 128 by default. An object with millions of members takes seconds to build. */
const maxAttributes = 100_000;

const origin = (scopes: string): string => `1 resource Resource, 2 ${scopes}, 3 schema_url string`;
const scoped = (records: string): string => `1 scope Scope, 2 ${records}, 3 schema_url string`;

/** Each field's number, name and type. A list's type ends with `*`. */
const descriptor: Record<string, string> = {
  traces: "1 resource_spans ResourceSpans*",
  logs: "1 resource_logs ResourceLogs*",
  ResourceSpans: origin("scope_spans ScopeSpans*"),
  ResourceLogs: origin("scope_logs ScopeLogs*"),
  ScopeSpans: scoped("spans Span*"),
  ScopeLogs: scoped("log_records LogRecord*"),
  Resource: "1 attributes KeyValue*, 2 dropped_attributes_count int32",
  Scope: "1 name string, 2 version string, 3 attributes KeyValue*, 4 dropped_attributes_count int32",
  Span: `1 trace_id id, 2 span_id id, 3 trace_state string, 4 parent_span_id id, 5 name string, 6 kind int32,
    7 start_time_unix_nano fixed64, 8 end_time_unix_nano fixed64, 9 attributes KeyValue*, 10 dropped_attributes_count int32,
    11 events Event*, 12 dropped_events_count int32, 13 links Link*, 14 dropped_links_count int32, 15 status Status,
    16 flags fixed32`,
  Event: "1 time_unix_nano fixed64, 2 name string, 3 attributes KeyValue*, 4 dropped_attributes_count int32",
  Link: `1 trace_id id, 2 span_id id, 3 trace_state string, 4 attributes KeyValue*, 5 dropped_attributes_count int32,
    6 flags fixed32`,
  Status: "2 message string, 3 code int32",
  LogRecord: `1 time_unix_nano fixed64, 2 severity_number int32, 3 severity_text string, 5 body AnyValue,
    6 attributes KeyValue*, 7 dropped_attributes_count int32, 8 flags fixed32, 9 trace_id id, 10 span_id id,
    11 observed_time_unix_nano fixed64, 12 event_name string`,
  KeyValue: "1 key string, 2 value AnyValue",
  AnyValue: `1 string_value string, 2 bool_value bool, 3 int_value int64, 4 double_value double, 5 array_value ArrayValue,
    6 kvlist_value KeyValueList, 7 bytes_value bytes`,
  ArrayValue: "1 values AnyValue*",
  KeyValueList: "1 values KeyValue*",
};

const messages = new Map<string, Message>(
  Object.keys(descriptor).map((name) => [name, { name, byNumber: new Map(), byName: new Map() }]),
);
for (const message of messages.values()) {
  for (const line of (descriptor[message.name] as string).split(/,\s+/)) {
    const [number, name = "", type = ""] = line.split(" ");
    const field = { name, type: messages.get(type.replace("*", "")) ?? (type as Scalar), isList: type.endsWith("*") };
    const camelName = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    message.byNumber.set(Number(number), field);
    message.byName.set(name, field).set(camelName, field);
  }
}

export function requestOf(signal: Signal): Message {
  return messages.get(signal) as Message;
}

export function checkDepth(depth: number): void {
  if (depth > maxMessageDepth) throw tooLarge("the nesting", maxMessageDepth, "messages");
}

/** One encoding writes a default value where the other leaves it out, so it is left out here. */
export function addField(fields: JsonObject, message: Message, field: Field, value: Json): void {
  if (field.isList) {
    fields[field.name] ??= [];
    (fields[field.name] as Json[]).push(value);
  } else if (message.name === "AnyValue") {
    fields.value = value;
  } else if (!isDefault(field, value)) {
    fields[field.name] = value;
  }
}

function isDefault({ type }: Field, value: Json): boolean {
  if (typeof type === "string") return value === "" || value === 0 || (type === "fixed64" && value === "0");
  return type.name === "AnyValue" ? value === null : Object.keys(value as JsonObject).length === 0;
}

/** What a message stands for, once all its fields are read. */
export function finished({ name }: Message, fields: JsonObject): Json {
  if (name === "KeyValue") return fields;
  if (name === "AnyValue") return fields.value ?? null;
  if (name === "ArrayValue") return fields.values ?? [];
  if (name === "KeyValueList") return objectOf(fields.values ?? []);
  if (fields.attributes) fields.attributes = objectOf(fields.attributes);
  return fields;
}

/** Some senders repeat a key. Its further values are kept as `2#key` and so on, since redaction reads the end of a name. */
function objectOf(pairs: Json): JsonObject {
  if ((pairs as Json[]).length > maxAttributes) throw tooLarge("a list of attributes", maxAttributes, "keys");
  const object: JsonObject = {};
  let repeats = 1;
  for (const { key = "", value = null } of pairs as { key?: string; value?: Json }[]) {
    let name = key;
    while (Object.hasOwn(object, name)) {
      repeats++;
      name = `${repeats}#${key}`;
    }
    setMember(object, name, value);
  }
  return object;
}

export function integerValue(integer: bigint): Json {
  const number = Number(integer);
  return Number.isSafeInteger(number) ? number : new JsonNumber(String(integer));
}

/** JSON has no number for NaN or infinity. */
export function doubleValue(number: number): Json {
  return Number.isFinite(number) ? number : String(number);
}

/** Bytes are kept as text, since base64 would hide a secret among them from redaction. */
export function bytesValue(bytes: Buffer): Json {
  const encoding = isUtf8(bytes) ? "utf8" : "latin1";
  return { bytes_as: encoding, value: bytes.toString(encoding) };
}
