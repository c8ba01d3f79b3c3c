// A request's spans or log records, each as it will be its entry's summary.
import { listAt, objectAt } from "../agents/event-members.js";
import { JournalError } from "../core/errors.js";
import { type Json, type JsonObject, parseJson } from "../core/json/json.js";
import { tooLarge } from "../core/limits.js";
import { kindOfName } from "../core/secrets/secret-names.js";

const maxRecords = 100_000;
/** These keep an entry within its limits on depth and values. */
const maxUnpackedDepth = 100;
const maxUnpackedChars = 1_000_000;
/** Attributes whose structure a sender writes as JSON in a string, since a span's attributes cannot be objects. */
const structuredName =
  /(?:^|[._])(?:args|arguments|messages|parameters|metadata|toolCalls|tool_calls)$|^(?:ai\.prompt|tool_input|re(?:quest|sponse)_text|gen_ai\.(?:prompt|completion))$/;

/** Each has its own copy of the resource and the scope that it came under. */
export function recordsIn(request: JsonObject): JsonObject[] {
  const otel = request.resource_spans ? "span" : "log";
  const records: JsonObject[] = [];
  for (const origin of objectsIn(request.resource_spans ?? request.resource_logs)) {
    const resource = withSchema(origin.resource, origin.schema_url);
    for (const scoped of objectsIn(origin.scope_spans ?? origin.scope_logs)) {
      const scope = withSchema(scoped.scope, scoped.schema_url);
      const own = objectsIn(scoped.spans ?? scoped.log_records);
      if (records.length + own.length > maxRecords) throw tooLarge("the request", maxRecords, `${otel}s`);
      for (const record of own) records.push(Object.assign(record, { otel, resource, scope }));
    }
  }
  return records;
}

function objectsIn(list: Json | undefined): JsonObject[] {
  return listAt(list) as JsonObject[];
}

function withSchema(owner: Json | undefined, url: Json | undefined): JsonObject {
  return url === undefined ? objectAt(owner) : { ...objectAt(owner), schema_url: url };
}

/** A copy in which arguments and messages are JSON again. Redaction can then tell a command in them from other text. */
export function unpacked(record: JsonObject): JsonObject {
  let charsLeft = maxUnpackedChars;
  const unpack = (holder: JsonObject): JsonObject => {
    const given = objectAt(holder.attributes);
    let attributes: JsonObject | undefined;
    for (const name of Object.keys(given)) {
      const text = given[name];
      if (typeof text !== "string" || text.length > charsLeft || !/^[[{]/.test(text)) continue;
      // Under a secret's name, all of a string is taken out, but only parts of an object.
      if (!structuredName.test(name) || kindOfName(name)) continue;
      charsLeft -= text.length;
      attributes ??= { ...given };
      attributes[name] = parsedOrKept(text);
    }
    return attributes ? { ...holder, attributes } : holder;
  };
  const copy = unpack(record);
  return record.events ? { ...copy, events: objectsIn(record.events).map(unpack) } : copy;
}

function parsedOrKept(text: string): Json {
  try {
    return parseJson(text, maxUnpackedDepth);
  } catch (error) {
    // Senders cut long values short.
    if (error instanceof JournalError) return text;
    throw error;
  }
}
