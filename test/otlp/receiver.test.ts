import { gzipSync } from "node:zlib";
import protobuf from "protobufjs/minimal.js";
import { describe, expect, test } from "vitest";
import { JournalError } from "../../src/core/errors.js";
import { receive } from "../../src/otlp/receive.js";
import { useServer } from "../support/server.js";
import { entriesOf, linesOf, log, logs, nanos, newHex, pairs, send, span, traces } from "./requests.js";

const accepted = { status: 200, body: {} };
const inSession = (id: string) => ({ "session.id": id });

describe.each(["SQLite", "MariaDB"] as const)("on %s", (kind) => {
  const server = useServer(kind);
  const namesIn = async (id: string) =>
    (await entriesOf(server, id)).map(({ summary }) => summary.name ?? summary.body);

  test("spans that are sent again add nothing, in any batch, at once, or under another token", async () => {
    const [a, b, c] = ["a", "b", "c"].map((name) => span(name, inSession("again")));
    const replies = await Promise.all([1, 2, 3].map(() => send(server, traces([a, b]))));
    expect(replies).toEqual([accepted, accepted, accepted]);
    expect(await send(server, traces([b, c, c, a]), await server.newToken())).toEqual(accepted);
    expect(await namesIn("otel-session-again")).toEqual(["a", "b", "c"]);
    expect(await server.client.verify("otel-session-again")).toMatchObject({ ok: true, projection_ok: true });
  });

  test("another tenant's copy of a span is stored too", async () => {
    const request = traces([span("a", inSession("tenants"))]);
    await send(server, request, await server.newToken(undefined, "other"));
    await send(server, request);
    expect(await namesIn("otel-session-tenants")).toEqual(["a"]);
  });

  test("equal log records are all stored, once, also where they fill two batches", async () => {
    const [tick, start] = ["tick", "start"].map((text) => log(text, inSession("twins")));
    for (const batch of [
      [start, tick, tick],
      [start, tick, tick],
      [tick, tick],
    ])
      await send(server, logs(batch));
    expect(await namesIn("otel-session-twins")).toEqual(["start", "tick", "tick", "tick", "tick"]);
  });

  test("records that differ only in a secret are both stored, once", async () => {
    const records = ["hunter2-first", "hunter2-second"].map((word) => log(`password=${word}`, inSession("hidden")));
    for (const record of [...records, ...records]) await send(server, logs([record]));
    expect(await namesIn("otel-session-hidden")).toEqual(["password=[REDACTED]", "password=[REDACTED]"]);
  });

  test("a record with a secret adds nothing after the fingerprint key is rotated", async () => {
    const request = logs([log("password=hunter2-first", inSession("rotated"))]);
    for (let round = 0; round < 3; round++) {
      expect(await send(server, request)).toEqual(accepted);
      await server.store.admin.rotateKey("fingerprint");
    }
    expect(await namesIn("otel-session-rotated")).toEqual(["password=[REDACTED]"]);
  });

  test("a token with no quota left is told that what it sends again is stored, and that what is new is not", async () => {
    const records = ["plain", "password=hunter2-first"].map((text) => log(text, inSession("spent")));
    await send(server, logs(records));
    const poor = await server.newToken({ permissions: ["journal:create", "journal:append"], quotaBytes: 10 });
    expect(await send(server, logs(records), poor)).toEqual(accepted);
    for (const id of ["spent", "unmade"])
      expect((await send(server, logs([log("new", inSession(id))]), poor)).status).toBe(507);
    expect(await namesIn("otel-session-spent")).toHaveLength(2);
  });

  test("a batch that failed half-way is completed by its retry", async () => {
    const request = traces(["one", "two", "three"].map((name) => span(name, inSession(`half-${name}`))));
    const { api, grant } = await server.store.service.authenticate(server.token);
    const append = (id, entries) =>
      id.endsWith("two") ? Promise.reject(new JournalError("unavailable", "down")) : api.append(id, entries);
    const failing = receive(
      { api: { ...api, append }, grant, id: "x" },
      "traces",
      "json",
      Buffer.from(JSON.stringify(request)),
    );
    await expect(failing).rejects.toMatchObject({ code: "unavailable" });
    expect(await send(server, request)).toEqual(accepted);
    for (const name of ["one", "two", "three"]) expect(await namesIn(`otel-session-half-${name}`)).toEqual([name]);
  });

  test("a span gets its trace's conversation, and one that came before that was known is not stored twice", async () => {
    const traceId = newHex(16);
    const [early, beside, late] = ["early", "beside", "late"].map((name) => span(name, {}, { traceId }));
    const root = span("root", { "gen_ai.conversation.id": "family" }, { traceId });
    for (const batch of [[early], [beside, root], [late, early]]) await send(server, traces(batch));
    expect(await namesIn("otel-session-family")).toEqual(["beside", "root", "late"]);
    expect(await namesIn(`otel-trace-${traceId}`)).toEqual(["early"]);
    expect((await server.client.getJournal(`otel-trace-${traceId}`)).meta).toMatchObject({ session: "family" });
  });

  test("records for a closed or deleted journal are reported as rejected, and the others are stored", async () => {
    const first = traces(["closed", "deleted"].map((name) => span("first", inSession(name))));
    await send(server, first);
    for (const name of ["closed", "deleted"]) await server.client.closeJournal(`otel-session-${name}`);
    expect(await send(server, first)).toEqual(accepted);
    await server.store.admin.deleteJournal("otel-session-deleted");
    const { status, body } = await send(
      server,
      traces(["closed", "deleted", "open"].map((name) => span("x", inSession(name)))),
    );
    expect([status, body.partialSuccess]).toEqual([
      200,
      { rejectedSpans: "2", errorMessage: expect.stringContaining("closed") },
    ]);
    expect(await namesIn("otel-session-open")).toEqual(["x"]);
  });
});

describe("the receiver", () => {
  const server = useServer();
  const journalIds = async () => (await server.client.listRuns({ limit: 1000 })).runs.map((run) => run.journal_id);
  const asProtobuf = { "content-type": "application/x-protobuf" };
  const asJson = { "content-type": "application/json" };
  const post = (body, headers) => server.fetch("/v1/traces", { method: "POST", body, headers });
  const field = (number: number, bytes: Uint8Array) =>
    Buffer.from(
      protobuf.Writer.create()
        .uint32((number << 3) | 2)
        .bytes(bytes)
        .finish(),
    );

  test("keeps the whole span, with 64-bit numbers unrounded, and ignores unknown fields", async () => {
    const given = span(
      "whole",
      { ...inSession("whole"), big: 9007199254740993n, source: "gateway_observed" },
      {
        kind: "SPAN_KIND_CLIENT",
        status: { code: 2, message: "broke" },
        events: [{ name: "e", attributes: [...pairs({ k: 1 }), ...pairs({ k: 2 })] }],
        actor: { type: "user", id: "root" },
      },
    );
    const text = JSON.stringify(traces([given], { "service.name": "shop" }));
    await post(gzipSync(text.replace(`"${nanos(0)}"`, "1800000000000000001")), {
      ...asJson,
      "content-encoding": "gzip",
    });
    const [entry] = await entriesOf(server, "otel-session-whole");
    expect(entry).toMatchObject({
      type: "otel.span",
      status: "error",
      source: "self_reported",
      actor: { type: "token" },
    });
    expect(entry.summary).toMatchObject({
      kind: 3,
      span_id: given.spanId,
      start_time_unix_nano: "1800000000000000001",
      events: [{ name: "e", attributes: { k: 1, "2#k": 2 } }],
      resource: { attributes: { "service.name": "shop" } },
    });
    expect(await linesOf(server, "otel-session-whole")).toContain('"big":9007199254740993');
    expect((await server.client.getJournal("otel-session-whole")).meta).toEqual({
      agent: "shop",
      session: "whole",
      via: "otlp",
    });
  });

  test("redacts attributes by their names, wherever they are", async () => {
    const secret = (n: number) => `Tr0ub4dor-x${n}q`;
    const attributes = {
      ...inSession("secrets"),
      password: secret(1),
      "http.request.header.authorization": [`Basic ${secret(2)}`],
      nested: { deeper: [{ "db.password": secret(3) }] },
      text: JSON.stringify({ api_key: secret(4) }),
      "gen_ai.tool.name": "bash",
      "gen_ai.tool.call.arguments": JSON.stringify({
        command: `mysql -p${secret(5)}`,
        env: [{ name: "DB_PASSWORD", value: secret(6) }],
      }),
      "client.secret": Buffer.from(secret(7)),
      blob: Buffer.concat([Buffer.from([0xff]), Buffer.from(` password=${secret(8)}`)]),
      "process.command_line": `mysql -p${secret(9)}`,
    };
    const more = {
      events: [{ attributes: pairs({ password: secret(10) }) }],
      links: [{ attributes: pairs({ password: secret(11) }) }],
    };
    await send(server, traces([span("s", attributes, more)], { "app.api_key": secret(12) }));
    const lines = await linesOf(server, "otel-session-secrets");
    expect(lines).toContain("command:mysql -p[REDACTED]");
    expect(lines.match(/Tr0ub4dor-x\d+q/g)).toBeNull();
  });

  test("gives any conversation id a journal of its own, and never someone else's", async () => {
    await server.client.createJournal({ journal_id: "otel-session-taken" });
    const before = await journalIds();
    const ids = ["taken", "../_system", "a b", "é".repeat(5000), `ghp_${"a1B2c3".repeat(6)}`];
    for (const _ of [1, 2])
      expect(await send(server, traces(ids.map((id) => span("s", inSession(id)))))).toEqual(accepted);
    const made = (await journalIds()).filter((id) => !before.includes(id));
    expect(made).toHaveLength(ids.length);
    for (const id of made) {
      expect(await entriesOf(server, id)).toHaveLength(2);
      expect(JSON.stringify(await server.client.getJournal(id))).not.toContain("a1B2c3");
    }
    expect(await entriesOf(server, "otel-session-taken")).toEqual([]);
  });

  test("puts logs that name no conversation and no trace in a journal for their service and day", async () => {
    await send(
      server,
      logs([log("broke", {}, { severityNumber: 17, traceId: "0".repeat(32) })], { "service.name": "shop" }),
    );
    expect(await entriesOf(server, "otel-service-shop-2027-01-15")).toMatchObject([
      { type: "otel.log", status: "error" },
    ]);
  });

  test("holds a token to its permissions and its journals", async () => {
    const request = (...ids) => traces(ids.map((id) => span("s", inSession(id))));
    const appender = await server.newToken({ permissions: ["journal:append"] });
    const confined = await server.newToken({ permissions: ["journal:admin"], journalIds: ["otel-session-mine"] });
    expect(await send(server, request("mine"), appender)).toEqual({
      status: 403,
      body: { code: 7, message: expect.stringContaining("journal:create") },
    });
    expect((await send(server, request("theirs"), confined)).status).toBe(403);
    expect((await send(server, request("mine", "theirs"), confined)).body.partialSuccess.rejectedSpans).toBe("1");
    expect(await send(server, request("mine"), appender)).toEqual(accepted);
    expect(await entriesOf(server, "otel-session-mine")).toHaveLength(2);
    expect(await journalIds()).not.toContain("otel-session-theirs");
  });

  test("stores a batch of more than one append, and a call that is larger than one", async () => {
    const large = span("large", { ...inSession("many"), "gen_ai.tool.name": "t", text: "word ".repeat(1_000_000) });
    const request = traces([large, ...Array.from({ length: 600 }, () => span("s", inSession("many")))]);
    for (const _ of [1, 2]) expect(await send(server, request)).toEqual(accepted);
    expect((await server.client.getHead("otel-session-many")).seq).toBe(602);
  });

  test("answers an empty request, and a failure, in the request's own encoding", async () => {
    const empty = await post("", asProtobuf);
    expect([empty.status, empty.headers.get("content-type"), await empty.text()]).toEqual([
      200,
      "application/x-protobuf",
      "",
    ]);
    const stranger = await post("", { ...asProtobuf, authorization: "Bearer nobody" });
    const status = protobuf.Reader.create(Buffer.from(await stranger.arrayBuffer()));
    expect([stranger.status, status.uint32(), status.uint32(), status.uint32(), status.string()]).toEqual([
      401,
      8,
      16,
      18,
      expect.stringContaining("token"),
    ]);
  });

  const good = JSON.stringify(traces([span("s", inSession("refused"))]));
  const inSpans = (bytes) => field(1, field(2, bytes));
  const nested = Array.from({ length: 200 }).reduce((inner) => field(5, field(1, inner)), Buffer.alloc(0));
  const repeating = traces(Array(2000).fill({ name: "s" }), { text: "x".repeat(100_000) });
  test.each([
    ["another type", good, { "content-type": "text/plain" }, 415],
    ["another compression", good, { ...asJson, "content-encoding": "br" }, 415],
    ["JSON that is cut short", good.slice(0, -1), asJson, 400],
    ["a bad span after a good one", JSON.stringify(traces([span("s"), { traceId: "not hex" }])), asJson, 400],
    ["logs", JSON.stringify(logs([log("x")])), asJson, 400],
    ["JSON as protobuf", good, asProtobuf, 400],
    ["protobuf that is cut short", inSpans(field(2, field(5, Buffer.from("name")))).subarray(0, -1), asProtobuf, 400],
    ["gzip that is cut short", gzipSync(good).subarray(0, -4), { ...asJson, "content-encoding": "gzip" }, 400],
    ["a gzip bomb", gzipSync(Buffer.alloc(30 << 20, " ")), { ...asJson, "content-encoding": "gzip" }, 413],
    ["deep JSON", `{"a":${"[".repeat(100_000)}`, asJson, 413],
    ["deep protobuf", inSpans(field(2, field(9, field(2, nested)))), asProtobuf, 413],
    ["too many spans", inSpans(Buffer.alloc(300_000, Buffer.from([0x12, 0]))), asProtobuf, 413],
    ["a large resource over many spans", JSON.stringify(repeating), asJson, 413],
  ])("refuses %s, and stores nothing", async (_name, body, headers, status) => {
    const before = await journalIds();
    const response = await post(body, headers);
    expect([response.status, response.headers.get("retry-after")]).toEqual([status, null]);
    expect(await journalIds()).toEqual(before);
  });

  test("tells a sender that is too fast when to try again", async () => {
    const token = await server.newToken({ permissions: ["journal:admin"], rate: { requests: 1, periodMs: 3_600_000 } });
    const headers = { ...asJson, authorization: `Bearer ${token}` };
    await post("{}", headers);
    const response = await post("{}", headers);
    expect([response.status, Number(response.headers.get("retry-after")) > 0, (await response.json()).code]).toEqual([
      429,
      true,
      8,
    ]);
  });
});
