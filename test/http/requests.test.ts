import { describe, expect, onTestFinished, test, vi } from "vitest";
import { JournalClient, JournalError } from "../../src/index.js";
import { parseLines } from "../namespace/mounted/mounts.js";
import { startProxy } from "../support/proxy.js";
import { useServer } from "../support/server.js";
import { startServed } from "../support/server-process.js";
import { append, journalWith, notes } from "../support/store.js";

const server = useServer("SQLite", { deadlineMs: 50 });
let keys = 0;
const post = (id, body, headers = {}) =>
  server.fetch(`/v1/journals/${id}/entries`, {
    method: "POST",
    body,
    headers: { "idempotency-key": `k${++keys}`, ...headers },
  });
const lines = async (path) => parseLines(await (await server.fetch(path)).text());

describe("what drive9's clients rely on", () => {
  test("create takes meta, labels and an empty actor, and is 200 also on a repeat", async () => {
    const body = JSON.stringify({
      journal_id: "d9",
      actor: {},
      source: "self_reported",
      meta: { env: "a" },
      labels: [{ key: "env", value: "b" }],
    });
    for (const _ of [1, 2]) {
      const response = await server.fetch("/v1/journals", { method: "POST", body });
      expect([response.status, await response.json()]).toMatchObject([
        200,
        { journal_id: "d9", kind: "agent", meta: { env: "b" } },
      ]);
    }
    const matched_labels = ["a", "b"].map((value) => ({ key: "env", value }));
    expect(await lines("/v1/journal-entries?meta=env%3Da&meta=env%3Db")).toEqual([
      {
        journal_id: "d9",
        kind: "agent",
        title: null,
        created_at: expect.any(String),
        matched_labels,
        cursor: expect.any(String),
      },
    ]);
  });

  test.each([
    ["application/json", '[{"type":"a","actor":{},"artifacts":[]},{"type":"b","artifact_refs":null}]', 2],
    ["application/json; charset=utf-8", '{ "type":\n"a" }', 1],
    ["application/x-ndjson", '\ufeff{"type":"a"}\r\n\r\n{"type":"b"}', 2],
    ["application/jsonl", '{\n  "type": "a"\n}\n', 1],
    ["text/plain", '{"type":"a"}\n', 1],
    ["application/x-www-form-urlencoded", '\ufeff [{"type":"a"}]', 1],
  ])("an append as %s", async (type, body, count) => {
    const response = await post(await journalWith(server.client), body, { "content-type": type });
    expect([response.status, await response.json()]).toMatchObject([200, { first_seq: 1, count, idempotent: false }]);
  });

  test("an empty journal_id and a schema_version of 0 count as absent", async () => {
    const created = await (await server.fetch("/v1/journals", { method: "POST", body: '{"journal_id":""}' })).json();
    expect(created.journal_id).toMatch(/^jrn_/);
    const entry = { type: "a", schema_version: 0, status: "", source: "", correlation_id: "", parent_entry_id: "" };
    await post(created.journal_id, JSON.stringify(entry), { "idempotency-key": "same" });
    const replay = await post(created.journal_id, '{"type":"a"}', { "idempotency-key": "same" });
    expect(await replay.json()).toMatchObject({ idempotent: true });
    expect(await lines(`/v1/journals/${created.journal_id}/entries`)).toMatchObject([{ schema_version: 1 }]);
  });

  test("the next cursor is in drive9's header too, while more may follow", async () => {
    const id = await journalWith(server.client);
    await post(id, '[{"type":"a"},{"type":"a"}]');
    const path = `/v1/journal-entries?journal_id=${id}&type=a`;
    const { headers } = await server.fetch(`${path}&limit=1`);
    const cursor = headers.get("x-drive9-next-cursor");
    expect(cursor).toBe(headers.get("x-next-cursor"));
    const last = await server.fetch(`${path}&cursor=${cursor}`);
    expect([last.headers.get("x-drive9-next-cursor"), await last.json()]).toMatchObject([null, { seq: 1 }]);
  });

  test("reads give 100 lines by default and 1,000 at most, even of large entries", async () => {
    const id = await journalWith(server.client, ...notes(1100, { text: "x".repeat(5000) }));
    const seqs = async (query) => (await lines(`/v1/journals/${id}/entries?${query}`)).map((entry) => entry.seq);
    expect([(await seqs("")).length, (await seqs("limit=5000")).length]).toEqual([100, 1000]);
    expect([await seqs("after=1099"), await seqs("after_seq=5&limit=1")]).toEqual([[1100], [6]]);
  });

  test("search nests the entry on request, and verify leaves out what it did not check", async () => {
    const id = await journalWith(server.client, { type: "nested", actor: { type: "agent", id: "a:b" } });
    expect(await lines("/v1/journal-entries?type=nested&actor=agent:a:b&since=1h30m&include=entry")).toMatchObject([
      { seq: 1, entry: { journal_id: id } },
    ]);
    const verdict = await (await server.fetch(`/v1/journals/${id}/verify?mode=full`)).json();
    expect(verdict).toMatchObject({ ok: true, projection_ok: true });
    expect(["seal_ok", "artifact_bytes_available"].filter((name) => name in verdict)).toEqual([]);
  });

  test("a failed verification is a 200, and reading the damage a 500 that is not retryable", async () => {
    const id = await journalWith(server.client, ...notes(3));
    await server.store.sql(
      "delete from journal_entries where journal_key = ? and seq = 2",
      await server.store.keyOf(id),
    );
    expect((await server.client.verify(id)).ok).toBe(false);
    const response = await server.fetch(`/v1/journals/${id}/entries`);
    expect([response.status, (await response.json()).error]).toMatchObject([
      500,
      { code: "storage_inconsistency", retryable: false },
    ]);
  });
});

test.each([
  ['{"type":"a"}\n{"type":', 400, "line 2"],
  ['[{"type":"a"},{"type":"a"]', 400, 'character 12: expected "," or "}"'],
  ['[{"type":"a"}', 400, 'must end with "]"'],
  ['[{"type":"a"},]', 400, "bad JSON"],
  ['{"type":"a","type":"b"}', 400, "duplicate key"],
  [Buffer.from('{"type":"a","t":"\xe9"}', "latin1"), 400, "UTF-8"],
  ["", 400, "no entries"],
  ['[{"type":"a"},7]', 422, "must be a JSON object"],
  ["{}".repeat(501), 413, "500 entries"],
  [`[${"0,".repeat(9_000_000)}0]`, 413, "500 entries"],
  [" ".repeat(34_000_000), 413, "limit"],
])("bad body %# is refused with its cause, and stores nothing", async (body, status, cause) => {
  const id = await journalWith(server.client);
  const response = await post(id, body);
  expect([response.status, (await response.json()).error.message]).toEqual([status, expect.stringContaining(cause)]);
  expect((await server.client.getHead(id)).seq).toBe(0);
});

test.each([
  ["GET /v1/journal-entries?meta=env", "key=value"],
  ["GET /v1/journal-entries?subject_prefix=file:", "subject_prefix"],
  ["GET /v1/journal-entries?type=a&type=b", "type"],
  ["GET /v1/journal-entries?cursor=abc", "cursor"],
  ["GET /v1/journals/a/entries?limit=ten", "limit"],
  ["GET /v1/journals/%ff/head", "path"],
  ["POST /v1/journals/a/entries", "idempotency-key"],
])("%s is a 400 that names %s", async (request, cause) => {
  const [method, path] = request.split(" ");
  const response = await server.fetch(path, { method });
  expect([response.status, (await response.json()).error]).toMatchObject([
    400,
    { code: "bad_request", message: expect.stringContaining(cause) },
  ]);
});

test("a store that is away is a retryable 503, and no driver's text reaches the client", async () => {
  const failing = vi.spyOn(server.store.database.driver, "all");
  onTestFinished(() => failing.mockRestore());
  for (const [error, status] of [
    [new JournalError("unavailable", "away", { cause: new Error("driver") }), 503],
    [new Error("driver"), 500],
  ]) {
    failing.mockRejectedValue(error);
    const response = await fetch(`${server.url}/healthz`);
    const text = await response.text();
    expect([response.status, JSON.parse(text).error.retryable, text.includes("driver")]).toEqual([
      status,
      status === 503,
      false,
    ]);
  }
});

test("a follower gets entries as they come, an end at the close, and a broken stream when its token is revoked", async () => {
  const id = await journalWith(server.client);
  const { id: tokenId, secret } = await server.store.admin.createToken({ permissions: ["read"] });
  const follow = (token) =>
    server.fetch(`/v1/journals/${id}/entries?follow=true`, { headers: { authorization: `Bearer ${token}` } });
  const [kept, revoked] = [await follow(server.token), (await follow(secret)).body.getReader()];
  await append(server.client, id, { type: "a" });
  expect(Buffer.from((await revoked.read()).value).toString()).toContain('"seq":1');
  await server.store.admin.revokeToken(tokenId);
  await expect(revoked.read()).rejects.toThrow("terminated");
  await server.client.closeJournal(id);
  expect(parseLines(await kept.text()).map((entry) => entry.seq)).toEqual([1, 2]);
});

test("the client gives up on a silent server", async () => {
  const proxy = await startProxy(server.url);
  onTestFinished(proxy.stop);
  proxy.isSilent = true;
  await expect(
    new JournalClient({ server: proxy.url, token: server.token, deadlineMs: 100 }).search({}),
  ).rejects.toMatchObject({ code: "unavailable" });
});

test("the server stops cleanly under a follower, and its log has no token", async () => {
  const served = await startServed();
  onTestFinished(() => served.stop());
  const { JOURNAL_SERVER: url, JOURNAL_TOKEN: token } = served.clientEnv;
  const id = await journalWith(new JournalClient({ server: url, token }));
  const follower = await fetch(`${url}/v1/journals/${id}/entries?follow=true`, {
    headers: { authorization: `Bearer ${token}` },
  });
  expect(await served.server.kill()).toBe(0);
  await expect(follower.text()).rejects.toThrow("terminated");
  expect(served.server.log()).toContain("listening");
  expect(served.server.log()).not.toContain(token);
});

test.each(["changes", "changes/audit", "changes/activate"])(
  "each error of %s has contract_version 1",
  async (route) => {
    const query = route.endsWith("activate") ? undefined : { after: null, through: null, limit: 1 };
    const body = JSON.stringify({ contract_version: 2, query });
    for (const [status, init] of [
      [404, { body }],
      [400, { body: "{" }],
      [413, { body: " ".repeat(70_000) }],
      [401, { body, headers: { authorization: "Bearer none" } }],
    ]) {
      const response = await server.fetch(`/v1/journals/absent/${route}`, { method: "POST", ...init });
      expect([response.status, await response.json()]).toMatchObject([status, { contract_version: 1, error: {} }]);
    }
  },
);
