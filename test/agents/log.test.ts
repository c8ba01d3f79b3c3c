import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { EventMapper } from "../../src/agents/event-mapper.js";
import { cutterFor } from "../../src/agents/format-definition.js";
import { IngestFramer } from "../../src/agents/ingest-framer.js";
import { PacedIngest } from "../../src/agents/paced-ingest.js";
import { Redactor } from "../../src/core/secrets/redactor.js";
import { prepareAppend } from "../../src/service/append/prepare-append.js";
import { planted } from "../support/secrets.js";
import { caller } from "../support/store.js";

const MiB = 1024 * 1024;

function textsOf(input, stepBytes = Number.POSITIVE_INFINITY, options = {}) {
  const bytes = Buffer.from(input);
  const framer = new IngestFramer(new EventMapper("log", options));
  const records = [];
  for (let start = 0; start < bytes.length; start += stepBytes)
    records.push(...framer.push(bytes.subarray(start, start + stepBytes)).records);
  return [...records, ...framer.end().records].map(({ text }) => text);
}
const entriesOf = (input) => textsOf(input).map((text) => JSON.parse(text));
/** As the service would store them. It throws if one is refused. */
const draftsOf = (input) =>
  textsOf(input).map(
    (text) => prepareAppend({ entries: [text], idempotencyKey: "k" }, caller(), new Redactor()).append.drafts[0],
  );

// These lines are model-labelled.
const linesByLevel = {
  trace: ['{"level":10}', '{"level":"silly"}', "TRACE entering"],
  debug: ['{"level":20}', '{"levelno":10}', "DEBUG:root:no error here", '{"level":"verbose"}'],
  info: [
    '{"level":30,"msg":"ERROR"}',
    '{"level":"info","status":"error"}',
    '{"LogLevel":"Information"}',
    "INFO retrying after ERROR",
    'msg="saw level=error, an ERROR" level=info',
    "I0511 08:01:00.123456 1 main.go:3] error: none",
  ],
  warn: [
    '{"level":40}',
    '{"levelname":"WARNING"}',
    "[warn] low",
    "level=WARN msg=low",
    "Warning: low",
    '{"PRIORITY":"4"}',
  ],
  error: [
    '{"level":50,"status":404}',
    '{"level":"50"}',
    '{"level":40,"levelname":"ERROR"}',
    '{"levelno":40}',
    '{"severity":"ERROR"}',
    '{"log.level":"error"}',
    '{"log":{"level":"error"}}',
    '{"level":"ERROR+2"}',
    '{"level":"ERROR+12"}',
    '{"level":"\\u001b[31merror\\u001b[39m"}',
    '{"@l":"Error"}',
    '{"severityNumber":17}',
    '{"level":3,"short_message":"x"}',
    '{"level":400,"level_name":"ERROR"}',
    '{"status":"error"}',
    '{"text":"x","record":{"level":{"name":"ERROR","no":40}}}',
    '{"level":"error","status":"ok","type":"tool.call.completed"}',
    '{"level":50,"msg":"two levels","level":"info"}',
    '{"levelname": "ERROR", "ratio": NaN}',
    '{"level":50,"msg":"cut sho',
    "{'level': 'error', 'event': 'boom'}",
    'time=2026-05-11T08:01:00Z level=error msg="a b"',
    "ERROR:root:boom",
    "ERROR could not set level=info",
    "2026-05-11 08:01:00,123 - shop.cart - ERROR - boom",
    "2026-05-11T08:01:00Z error boom",
    "2026-05-11T08:01:00Z\terror\tboom",
    "2026/05/11 08:01:00 [error] 7#7: boom",
    "[Mon May 11 08:01:00 2026] [core:error] boom",
    "\x1b[31merror\x1b[39m: boom",
    "HTTP ERROR 500",
    "npm ERR! code 1",
    "E0511 08:01:00.123456 1 main.go:3] boom",
    "ZeroDivisionError: division by zero",
    "Caused by: java.io.IOException: closed",
  ],
  fatal: ['{"level":60}', '{"levelno":50}', "CRITICAL:root:down", "panic: nil map", "fatal: not a git repository"],
  none: [
    '{"level":3}',
    '{"level":"beginner"}',
    '{"status":404}',
    "no error was found in error.log",
    "GET http://shop/ERROR/info HTTP/1.1",
    '  File "cart.py", line 3, in total',
    "[1,2]",
    "42",
  ],
};

test.each(Object.entries(linesByLevel))("lines of the level %s", (level, lines) => {
  const status = level === "error" || level === "fatal" ? "error" : undefined;
  const subjects = level === "none" ? [] : [`level:${level}`];
  for (const line of lines) {
    const found = entriesOf(line).map((entry) => [entry.type, entry.status, entry.subjects]);
    expect(found, line).toEqual([["log", status, subjects]]);
  }
});

test.each([
  '{"time":1778486460123}',
  '{"ts":1778486460.1239}',
  '{"ts":1.778486460123e+09}',
  '{"timestamp":1778486460123999}',
  '{"timestamp":1778486460123999999}',
  '{"__REALTIME_TIMESTAMP":"1778486460123999"}',
  '{"@timestamp":"2026-05-11T10:01:00.123456+02:00"}',
  '{"asctime":"2026-05-11 10:01:00,123","created":1778486460.123}',
  '{"time":12.5,"asctime":"2026-05-11 10:01:00,123 +0200"}',
  '{"time":1778486460123,"a":1,"a":2}',
  'ts="2026-05-11 08:01:00.123 +0000 UTC" msg=hi',
  "2026-05-11T08:01:00.123Z info: hi",
  "[2026-05-11 08:01:00.123 UTC] hi",
  "2026-05-11 13:31:00.123 GMT+05:30 hi",
  "INFO [2026-05-11T03:01:00.123-05:00] hi",
])("the time of %s", (line) => {
  expect(entriesOf(line)[0].occurred_at).toBe("2026-05-11T08:01:00.123Z");
});

test.each([
  '{"asctime":"2026-05-11 10:01:00,123"}',
  '{"time":"2026-02-30T10:01:00Z"}',
  '{"time":250}',
  '{"time":1e999}',
  "2026-05-11 10:01:00,123 INFO hi",
  "2026-05-11 10:01:00,123-1200-INFO-hi",
  "2026-05-11 10:01:00 -12 degrees",
  "2026-05-11 10:01:00 Zurich",
  "expires 2030-05-11T10:01:00Z",
])("%s states no moment, so it gets that of its commit", (line) => {
  expect(entriesOf(line)[0]).not.toHaveProperty("occurred_at");
});

describe("a log's lines", () => {
  test("are each an entry, and a broken one takes no other with it", () => {
    const input =
      '\ufeff{"n":1.0,"source":"imported"}\r\n{\n{"a":"open\n\n  \r\n{"n":2} {"n":3}\n  at f\r\n{"n":4}\nlast';
    expect(draftsOf(input).map(({ summary }) => summary)).toEqual([
      '{"n":1.0,"source":"imported"}',
      ...["{", '{"a":"open', '{"n":2} {"n":3}', "  at f"].map((message) => JSON.stringify({ message })),
      '{"n":4}',
      '{"message":"last"}',
    ]);
  });

  test("keep bytes that are not UTF-8, and are read as UTF-16 after its mark", () => {
    expect(entriesOf(Buffer.from('{"level":50,"msg":"café"}\n', "latin1"))).toMatchObject([
      { status: "error", summary: { encoding: "latin1", message: '{"level":50,"msg":"café"}' } },
    ]);
    const text = '\ufeffERROR 上😀\r\n{"level":30}\r\n';
    for (const bytes of [Buffer.from(text, "utf16le"), Buffer.from(text, "utf16le").swap16()])
      expect(textsOf(bytes, 1)).toEqual(textsOf(text));
    expect(entriesOf(Buffer.from("ERROR boom", "utf16le"))).toMatchObject([{ status: "error" }]);
  });

  test("are never an echo, nor of the wrong format", () => {
    const told = [];
    const options = { isEcho: () => true, onWrongFormat: (message) => told.push(message) };
    const [text] = textsOf('{"jsonrpc":"2.0","id":1,"method":"ping"}\n', 100, options);
    expect([JSON.parse(text).type, told]).toEqual(["log", []]);
  });

  test.each(planted)("lose the secret in %j", (text, secret) => {
    const prefixed = text.replace(/^/gm, "2026-05-11 08:01:00,123 DEBUG ");
    for (const input of [text, prefixed, JSON.stringify({ msg: text }), Buffer.from(text, "utf16le")]) {
      const stored = JSON.stringify(draftsOf(input)).replaceAll("\\\\u0000", "");
      expect(stored).toContain("[REDACTED]");
      expect(stored).not.toContain(secret);
    }
  });

  test("do not wait behind the marker of a key that never comes", () => {
    const framer = new IngestFramer(new EventMapper("log"));
    const { records } = framer.push(Buffer.from("expected -----BEGIN PRIVATE KEY-----\nERROR boom\n"));
    expect(records.map(({ text }) => JSON.parse(text).status)).toEqual([undefined, "error"]);
  });

  test("are never refused, and are the same however the bytes are split", () => {
    const words = ["{", "}", '"', "\n", "\r\n", '"level":50', "level=", "\\ud800", "\0", "\x1b[", "é", "__proto__="];
    const piece = fc.oneof(
      fc.constantFrom(...words, "-----BEGIN PRIVATE KEY-----", "[".repeat(300)).map((word) => Buffer.from(word)),
      fc.uint8Array({ maxLength: 4 }),
      fc.json().map((json) => Buffer.from(`{"level":${json},"time":${json},"status":${json}}\n`)),
    );
    const property = fc.property(fc.array(piece, { maxLength: 30 }), fc.integer({ min: 1, max: 9 }), (pieces, step) => {
      const input = Buffer.concat(pieces);
      expect(textsOf(input, step)).toEqual(textsOf(input));
      for (const draft of draftsOf(input)) expect([null, "error"]).toContain(draft.status);
    });
    fc.assert(property, { seed: 19, numRuns: 300 });
  });

  test("that are huge stay whole if they are JSON, and go in parts if not, in a daemon too", async () => {
    const long = `ERROR:${"漢".repeat(11 * MiB)}`;
    const input = Buffer.from(`{"level":50,"msg":"${"x".repeat(5 * MiB)}"}\n${long}\r\nafter\n`);
    const texts = textsOf(input, 100_000);
    const [json, ...parts] = texts.map((text) => JSON.parse(text));
    expect([json.status, json.summary.msg.length, parts.pop().summary]).toEqual([
      "error",
      5 * MiB,
      { message: "after" },
    ]);
    expect(parts.map(({ summary }) => summary.part)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9]);
    expect(parts[0].status).toBe("error");
    expect(parts.map(({ summary }) => summary.message).join("") === long).toBe(true);

    const mapper = new EventMapper("log");
    const paced = [];
    for await (const entry of new PacedIngest(mapper, "test").entriesOf(
      cutterFor(mapper.definition).push(input).records,
    ))
      paced.push(entry.text);
    expect(paced.join("\n") === texts.join("\n")).toBe(true);
  });
});
