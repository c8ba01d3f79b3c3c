import { pino } from "pino";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { JournalError } from "../../src/core/errors.js";
import { createHttpServer } from "../../src/http/http-server.js";
import { waitUntil } from "../support/mount.js";
import { startProxy } from "../support/proxy.js";
import { append, caller, databases, journalWith, notes, openStore } from "../support/store.js";

async function serve(service) {
  const authenticate = (secret) => service.authenticate(secret);
  const server = await createHttpServer({ log: pino({ level: "silent" }), authenticate, vitals: service.vitals });
  const url = await server.listen("127.0.0.1", 0);
  onTestFinished(() => server.close());
  const { secret } = await service.admin("local").createToken({ permissions: ["journal:admin"] });
  const call = (path, init = {}, token = secret) =>
    fetch(url + path, { ...init, headers: { authorization: `Bearer ${token}`, "idempotency-key": "k" } });
  /** Each sample by its name, without the prefix. */
  async function scrape() {
    const response = await call("/metrics");
    expect(response.status).toBe(200);
    const samples = (await response.text()).matchAll(/^journalfs_(.+) (\S+)$/gm);
    return Object.fromEntries(Array.from(samples, ([, name, value]) => [name, Number(value)]));
  }
  return { call, scrape };
}

async function open(kind) {
  const store = await openStore(kind);
  onTestFinished(() => store.close());
  return store;
}

describe.each(databases)("metrics on %s", (kind) => {
  test("count appends and commits once, and refusals by their code", async () => {
    const store = await open(kind);
    const { call, scrape } = await serve(store.service);
    const path = `/v1/journals/${await journalWith(store.api)}/entries`;
    const before = await scrape();
    const body = JSON.stringify(notes(3));
    await call(path, { method: "POST", body });
    await call(path, { method: "POST", body });
    await call(path, { method: "POST", body: "{}" });
    await call(path, { method: "POST", body }, "wrong");
    await call("/v1/journals/some-name");
    const after = await scrape();
    const added = (name) => after[name] - before[name];
    expect(added("appended_entries_total")).toBe(3);
    expect(added("commit_duration_seconds_count")).toBe(2);
    expect(Object.keys(after).filter((name) => name.startsWith("refusals") && added(name) === 1)).toEqual([
      'refusals_total{operation="append",code="unauthenticated"}',
      'refusals_total{operation="append",code="validation_failed"}',
      'refusals_total{operation="other",code="not_found"}',
    ]);
    expect(Object.keys(after).join()).not.toMatch(/some-name|jrn_/);
  });

  test("give the index's lag, and the age of the oldest unsealed entry until it is sealed", async () => {
    const store = await open(kind);
    const { scrape } = await serve(store.service);
    const id = await journalWith(store.service.as(caller({ tenantId: "other" })), ...notes(700));
    await store.sql("update journals set unsealed_since = ? where journal_id = ?", Date.now() - 3_600_000, id);
    const waiting = await scrape();
    expect(waiting).toMatchObject({ database_up: 1, index_lag_entries: 700 });
    expect(waiting.oldest_unsealed_entry_age_seconds).toBeGreaterThanOrEqual(3600);
    await store.service.as(caller({ tenantId: "other" })).sealJournal(id);
    expect((await scrape()).oldest_unsealed_entry_age_seconds).toBeLessThan(3600);
  });

  test("keep the age of a journal whose seal is refused, though its wait starts again", async () => {
    const store = await open(kind);
    const id = await journalWith(store.api, ...notes(2));
    await store.sql(
      "update journal_entries set line = ? where journal_key = ?",
      Buffer.from("{}\n"),
      await store.keyOf(id),
    );
    await store.sql("update journals set unsealed_since = ? where journal_id = ?", Date.now() - 3_600_000, id);
    const warn = vi.fn();
    const { scrape } = await serve(await store.openAnother({ sealAfterMs: 100, daemonLog: { warn } }));
    await waitUntil(() => warn.mock.calls.length > 0);
    expect((await scrape()).oldest_unsealed_entry_age_seconds).toBeGreaterThanOrEqual(3600);
    await store.admin.deleteJournal(id);
    expect((await scrape()).oldest_unsealed_entry_age_seconds).toBeLessThan(3600);
  });

  test("show the appends that wait for a commit", async () => {
    const store = await open(kind);
    const { scrape } = await serve(store.service);
    const id = await journalWith(store.api, { type: "first" });
    let release = () => {};
    const stalled = new Promise((_, reject) => {
      release = () => reject(new JournalError("unavailable", "away"));
    });
    vi.spyOn(store.database.driver, "write").mockReturnValueOnce(stalled);
    const appends = [1, 2, 3].map(() => append(store.api, id, { type: "a" }));
    await waitUntil(async () => (await scrape()).append_queue_depth === 3);
    expect((await scrape()).append_queue_bytes).toBeGreaterThan(0);
    release();
    await Promise.all(appends);
    expect(await scrape()).toMatchObject({ append_queue_depth: 0, append_queue_bytes: 0 });
  });
});

test("metrics give the free space of the store's disk", async () => {
  const samples = await (await serve((await open("SQLite")).service)).scrape();
  expect(samples['disk_free_bytes{disk="database"}']).toBeGreaterThan(0);
  expect(samples['disk_free_bytes{disk="database"}']).toBeLessThan(samples['disk_size_bytes{disk="database"}']);
});

test.each(["cuts", "ignores"])("a known scraper gets metrics while the database %s every request", async (fault) => {
  const store = await open("MariaDB");
  const proxy = await startProxy(store.settings.db);
  onTestFinished(() => proxy.stop());
  const service = await store.openAnother({ db: proxy.url, deadlineMs: fault === "cuts" ? 200 : 4000 });
  const { call, scrape } = await serve(service);
  expect(await scrape()).toMatchObject({ database_up: 1 });

  proxy.cutsRequest = () => fault === "cuts";
  proxy.isSilent = fault === "ignores";
  // Past the time for which the service itself remembers a token.
  await new Promise((resolve) => setTimeout(resolve, 1100));
  const samples = await scrape();
  expect(samples).toMatchObject({ database_up: 0, append_queue_depth: 0 });
  expect(samples).not.toHaveProperty("index_lag_entries");
  expect(samples).not.toHaveProperty("oldest_unsealed_entry_age_seconds");
  if (fault === "cuts") {
    expect((await call("/v1/journals")).status).toBe(503);
    expect((await call("/metrics", {}, "jfs_unknown")).ok).toBe(false);
  }

  proxy.cutsRequest = () => false;
  proxy.isSilent = false;
  const [token] = await store.admin.listTokens();
  await store.admin.revokeToken(token.token_id);
  await waitUntil(async () => (await call("/metrics")).status === 401, 20_000);
});
