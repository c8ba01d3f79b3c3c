// What the store must not take for granted, since some database that it runs on does otherwise.
import { beforeAll, describe, expect, inject, onTestFinished, test, vi } from "vitest";
import { newDatabaseOn } from "../../scripts/mariadb.js";
import { verifyScopes } from "../../src/core/evidence/verdict.js";
import { WriteConflict } from "../../src/store/database.js";
import { advanceHead, findState } from "../../src/store/tables/journal-rows.js";
import { startProxy } from "../support/proxy.js";
import {
  append,
  caller,
  databases,
  entriesOf,
  journalWith,
  linesOf,
  notes,
  openStore,
  useStore,
} from "../support/store.js";

describe.each(databases)("with no foreign keys on %s, and the journal's row gone", (kind) => {
  const store = useStore(kind);

  beforeAll(async () => {
    await store.sql("drop table journal_append_requests");
    await store.sql(`create table journal_append_requests (append_id varchar(128), journal_key bigint,
      request_hash varchar(64), first_seq bigint, last_seq bigint, created_at bigint, primary key (append_id, journal_key))`);
  });

  async function journalToLose() {
    const id = await journalWith(store.api, { type: "first" });
    const key = await store.keyOf(id);
    // A later journal keeps SQLite from using the key again.
    const neighbour = await journalWith(store.api, { type: "first" });
    return {
      id,
      neighbour,
      lose: () => store.sql("delete from journals where journal_key = ?", key),
      rowsLeft: async () => [
        ...(await store.sql("select seq from journal_entries where journal_key = ?", key)),
        ...(await store.sql("select seq from journal_seals where journal_key = ?", key)),
      ],
    };
  }

  test("an append is refused, and the others of its commit are stored", async () => {
    const { id, neighbour, lose, rowsLeft } = await journalToLose();
    await lose();
    const outcomes = await Promise.allSettled([id, neighbour].map((to) => append(store.api, to, { type: "second" })));
    expect(outcomes).toMatchObject([{ reason: { code: "not_found" } }, { value: { first_seq: 2 } }]);
    expect(await rowsLeft()).toEqual([{ seq: 1 }]);
  });

  test("the head's guard alone stops a write, and all that is behind it", async () => {
    const { id, lose, rowsLeft } = await journalToLose();
    const state = await findState(store.database, { tenantId: "local", journalId: id });
    await lose();
    const behind = { sql: "delete from journal_entries", parameters: [] };
    const writing = store.database.driver.write([advanceHead(state, { ...state, head_seq: 2 }), behind]);
    await expect(writing).rejects.toBeInstanceOf(WriteConflict);
    expect(await rowsLeft()).toEqual([{ seq: 1 }]);
  });

  test("an append goes to the journal that has the id by now", async () => {
    const { id, lose } = await journalToLose();
    await lose();
    await (await store.openAnother()).as(caller()).createJournal({ journal_id: id });
    expect(await append(store.api, id, { type: "second" })).toMatchObject({ first_seq: 1 });
    expect(await entriesOf(store.api, id)).toMatchObject([{ type: "second" }]);
  });

  test.each([
    ["a seal", (id: string) => store.api.sealJournal(id)],
    ["a close", (id: string) => store.api.closeJournal(id)],
    ["a change of labels", (id: string) => store.api.changeLabels(id, { add: [{ key: "a", value: "b" }] })],
  ])("%s that was under way is refused", async (_, write) => {
    const { id, lose, rowsLeft } = await journalToLose();
    const spy = vi.spyOn(store.database, "transaction").mockImplementationOnce(async (work) => {
      spy.mockRestore();
      await lose();
      return store.database.transaction(work);
    });
    await expect(write(id)).rejects.toMatchObject({ code: "not_found" });
    expect(await rowsLeft()).toEqual([{ seq: 1 }]);
  });
});

test("lines are read in order when SQLite meets them in another", async () => {
  const store = await openStore("SQLite");
  onTestFinished(store.close);
  const id = await journalWith(store.api, ...notes(30));
  const lines = await linesOf(store.api, id);
  await store.sql("pragma reverse_unordered_selects = on");
  expect(await store.sql("select group_concat(seq) as seqs from journal_entries where seq <= 2")).toEqual([
    { seqs: "2,1" },
  ]);
  expect(await linesOf(store.api, id)).toEqual(lines);
  expect((await store.api.readBytes(id, 10, 5000)).toString()).toBe(lines.join("\n").slice(10, 5010));
  expect(await store.api.verify(id, { scopes: verifyScopes })).toMatchObject({ ok: true, entries: 30 });
});

test("the scattered keys that journals get on TiDB serve appends, searches, cursors and seals", async () => {
  const proxy = await startProxy(await newDatabaseOn(inject("ownMariaDbUrl")));
  // This turns the comment that only TiDB runs into one that MariaDB runs.
  proxy.cutsRequest = (request) => {
    const start = request.indexOf("/*T! conv(");
    if (start >= 0) request.write("/*! ", start);
    return false;
  };
  const store = await openStore("MariaDB", { db: proxy.url });
  onTestFinished(() => store.close().then(proxy.stop));
  const ids = await Promise.all(notes(20).map(() => journalWith(store.api, { type: "needle" }, ...notes(250))));
  const keys = await Promise.all(ids.map(store.keyOf));
  expect(new Set(keys.map((key) => Math.floor(key / 2 ** 30))).size).toBeGreaterThan(10);
  await expect.poll(() => store.sql("select segment_id from journal_segments")).not.toEqual([]);

  const page = await store.api.search({ type: "needle", limit: 12 });
  const rest = await store.api.search({ type: "needle", limit: 12, cursor: page.nextCursor });
  expect([...page.matches, ...rest.matches].map((match) => match.journal_id).sort()).toEqual(ids.toSorted());
  await store.api.closeJournal(ids[0]);
  expect(await store.api.verify(ids[0], { scopes: verifyScopes })).toMatchObject({ ok: true, head_sealed: true });
});
