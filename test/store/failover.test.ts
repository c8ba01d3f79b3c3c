import { exec } from "node:child_process";
import { promisify } from "node:util";
import { createConnection } from "mysql2/promise";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { type MariaDb, runSql, startMariaDb } from "../../scripts/mariadb.js";
import type { Database } from "../../src/store/database.js";
import { openDatabase } from "../../src/store/open-database.js";
import { startProxy } from "../support/proxy.js";
import { useServer } from "../support/server.js";
import { append, journalWith, openStore } from "../support/store.js";

let primary: MariaDb;
let standby: MariaDb;

/** Unlike root, this user is bound by `read_only` and by limits on connections. */
const grant = "create user app@'127.0.0.1'; grant all on `journal%`.* to app@'127.0.0.1'";
const asApp = (url: string) => url.replace("root", "app");
const setReadOnly = (server: MariaDb, isOn: boolean) => runSql(server.url, `set global read_only = ${isOn}`);
const ask = async (database: Database, sql: string) =>
  (await database.all<{ value }>({ sql, parameters: [] }))[0].value;
const fillPool = (database: Database) =>
  Promise.all(Array.from({ length: 12 }, () => ask(database, "select sleep(0.05) as value")));

beforeAll(async () => {
  [primary, standby] = await Promise.all([1, 2].map(() => startMariaDb(["--skip-name-resolve"])));
  for (const server of [primary, standby]) await runSql(server.url, grant);
});
afterAll(() => Promise.all([primary?.stop(), standby?.stop()]));

/** A store behind a proxy, with a pool full of idle connections. `promote` copies it to the standby and points there. */
async function storeBehindProxy() {
  const url = asApp(await primary.newDatabase());
  const name = new URL(url).pathname.slice(1);
  const proxy = await startProxy(url);
  const store = await openStore("MariaDB", { db: proxy.url, deadlineMs: 5000 });
  onTestFinished(async () => {
    await store.close();
    proxy.stop();
    await setReadOnly(primary, false);
  });
  const id = await journalWith(store.api, { type: "before" });
  await fillPool(store.database);
  const promote = async () => {
    const client = (server: MariaDb) => `--no-defaults -uroot -h127.0.0.1 -P${new URL(server.url).port}`;
    await promisify(exec)(`mariadb-dump ${client(primary)} --hex-blob -B ${name} | mariadb ${client(standby)}`);
    proxy.target = new URL(standby.url);
  };
  return { store, id, proxy, promote };
}

test("an append waits for a failover, and then no connection leads to the old primary", async () => {
  const { store, id, promote } = await storeBehindProxy();
  await setReadOnly(primary, true);
  const appending = append(store.api, id, { type: "during" });
  await promote();
  expect(await appending).toMatchObject({ first_seq: 2 });
  const ports = await Promise.all(Array.from({ length: 16 }, () => ask(store.database, "select @@port as value")));
  expect(new Set(ports)).toEqual(new Set([Number(new URL(standby.url).port)]));
  expect(await store.api.verify(id)).toMatchObject({ ok: true, entries: 2 });
});

test.each(["read-only", "cut"])("one connection that is %s is enough to replace the idle ones", async (fault) => {
  const { store, proxy, promote } = await storeBehindProxy();
  await promote();
  if (fault === "read-only") await setReadOnly(primary, true);
  else proxy.cutsRequest = vi.fn().mockReturnValueOnce(true);
  const write = () => store.database.driver.write([{ sql: "delete from journal_overviews", parameters: [] }]);
  await expect(write()).rejects.toMatchObject({ code: "unavailable" });
  await write();
  expect(await ask(store.database, "select @@port as value")).toBe(Number(new URL(standby.url).port));
});

test("a process that only reads leaves the old primary within a minute", async () => {
  const { store, promote } = await storeBehindProxy();
  await promote();
  const aborted = () => runSql(primary.url, "show global status like 'Aborted_clients'");
  const abortedBefore = await aborted();
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + 61_000);
  onTestFinished(() => clock.mockRestore());
  expect(await ask(store.database, "select @@port as value")).toBe(Number(new URL(standby.url).port));
  expect(await aborted()).toEqual(abortedBefore);
});

describe("a server whose database takes no writes", () => {
  const settings = { db: "", deadlineMs: 300 };
  beforeAll(async () => {
    settings.db = asApp(await primary.newDatabase());
  });
  const server = useServer("MariaDB", settings);

  test.each(["read_only", "tx_read_only"])("under %s answers 503, also at /healthz, and recovers", async (variable) => {
    const id = await journalWith(server.store.api);
    const post = async () => {
      const headers = { "content-type": "application/json", "idempotency-key": variable };
      return server.fetch(`/v1/journals/${id}/entries`, { method: "POST", headers, body: '[{"type":"a"}]' });
    };
    // `tx_read_only` is taken up by new connections, which keep it.
    await runSql(primary.url, `set global ${variable} = 1; kill user app`);
    try {
      const refusal = await post();
      expect([refusal.status, (await refusal.json()).error]).toMatchObject([
        503,
        { code: "unavailable", retryable: true, message: "the database is read-only" },
      ]);
      expect((await server.fetch("/healthz")).status).toBe(503);
      expect((await server.fetch(`/v1/journals/${id}`)).status).toBe(200);
      await server.store.service.checkReadable();
      expect(await server.store.api.verify(id)).toMatchObject({ ok: true });
    } finally {
      await runSql(primary.url, `set global ${variable} = 0`);
    }
    expect((await server.fetch("/healthz")).status).toBe(200);
    expect((await post()).ok).toBe(true);
    expect(await server.store.sql("select seq from journal_entries where journal_key < 1")).toEqual([]);
  });
});

test("a snapshot sees one moment, and the next transaction sees each commit again", async () => {
  const { store, id } = await storeBehindProxy();
  const headsAroundAppend = async (reader) => {
    const head = () => ask(reader, `select head_seq as value from journals where journal_id = '${id}'`);
    const before = await head();
    await append(store.api, id, { type: "meanwhile" });
    return [before, await head()];
  };
  const database = await openDatabase(store.database.driver.location);
  onTestFinished(() => database.driver.close());
  expect(await database.snapshot(headsAroundAppend)).toEqual([1, 1]);
  expect(await database.transaction(headsAroundAppend)).toEqual([2, 3]);
});

test("a start waits while the user has too many connections", async () => {
  const url = await primary.newDatabase();
  await runSql(primary.url, `${grant.replaceAll("app@", "few@")} with max_user_connections 1`);
  const db = url.replace("root", "few");
  const occupant = await createConnection(db);
  const proxy = await startProxy(db);
  onTestFinished(proxy.stop);
  let refusals = 0;
  proxy.cutsRequest = (request) => {
    if (request.includes("few\0") && ++refusals === 3) void occupant.end();
    return false;
  };
  const database = await openDatabase(proxy.url);
  await database.driver.close();
  expect(refusals).toBeGreaterThanOrEqual(3);
});

test("the migration lock has the name that released versions take, with no help from the server's md5()", async () => {
  const proxy = await startProxy(await primary.newDatabase());
  onTestFinished(proxy.stop);
  proxy.cutsRequest = (request) => /\b(md5|sha1?)\s*\(/i.test(request.toString());
  const { driver } = await openDatabase(proxy.url, { deadlineMs: 1000 });
  onTestFinished(() => driver.close());
  const name = new URL(proxy.url).pathname.slice(1);
  const isFree = () => runSql(primary.url, `select is_free_lock(concat('journalfs.', md5('${name}'))) as free`);
  await driver.withMigrationLock(async () => expect(await isFree()).toEqual([{ free: 0 }]));
  expect(await isFree()).toEqual([{ free: 1 }]);
});
