// Requests in OTLP's JSON, written by hand.
import { randomBytes } from "node:crypto";
import { RunReader } from "../../src/runs/run-reader.js";
import type { TestServer } from "../support/server.js";

export const newHex = (bytes: number) => randomBytes(bytes).toString("hex");
export const nanos = (ms: number) => `${1_800_000_000_000 + ms}000000`;

function anyValue(value) {
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  if (typeof value === "number") return { intValue: value };
  if (typeof value === "bigint") return { intValue: String(value) };
  if (Buffer.isBuffer(value)) return { bytesValue: value.toString("base64") };
  return Array.isArray(value)
    ? { arrayValue: { values: value.map(anyValue) } }
    : { kvlistValue: { values: pairs(value) } };
}

export function pairs(attributes: object) {
  return Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));
}

export function span(name: string, attributes = {}, more = {}) {
  const times = { startTimeUnixNano: nanos(0), endTimeUnixNano: nanos(5) };
  return { traceId: newHex(16), spanId: newHex(8), name, ...times, attributes: pairs(attributes), ...more };
}

export function log(body, attributes = {}, more = {}) {
  return { timeUnixNano: nanos(0), body: anyValue(body), attributes: pairs(attributes), ...more };
}

export function traces(spans: object[], resource = {}) {
  return { resourceSpans: [{ resource: { attributes: pairs(resource) }, scopeSpans: [{ spans }] }] };
}

export function logs(logRecords: object[], resource = {}) {
  return { resourceLogs: [{ resource: { attributes: pairs(resource) }, scopeLogs: [{ logRecords }] }] };
}

export async function send(server: TestServer, request, token = server.token) {
  const response = await server.fetch(request.resourceLogs ? "/v1/logs" : "/v1/traces", {
    method: "POST",
    body: JSON.stringify(request),
    headers: { "content-type": "application/json", authorization: `Bearer ${token}` },
  });
  return { status: response.status, body: await response.json() };
}

export async function linesOf({ client }: TestServer, journalId: string): Promise<string> {
  return (await client.readEntries(journalId, { afterSeq: 0, limit: 1000 })).lines.toString();
}

/** Without the changes of its labels. */
export async function entriesOf(server: TestServer, journalId: string) {
  const lines = (await linesOf(server, journalId)).split("\n").slice(0, -1);
  return lines.map((line) => JSON.parse(line)).filter(({ type }) => !type.startsWith("journal.control."));
}

export async function overviewOf({ client }: TestServer, journalId: string) {
  return (await client.listRuns({ journal_id: journalId })).runs[0].overview;
}

export async function storyOf({ client }: TestServer, journalId: string): Promise<string[]> {
  const { steps } = await new RunReader(client, journalId).steps({ view: "story", limit: 100 });
  return steps.map(({ label, text, status }) => `${label}: ${text}${status ? ` => ${status}` : ""}`);
}
