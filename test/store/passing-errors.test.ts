import { beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { append, entriesOf, journalWith, useStore } from "../support/store.js";

const store = useStore("MariaDB", { server: inject("ownMariaDbUrl"), deadlineMs: 1000 });

beforeAll(async () => {
  // A MyISAM table keeps its count through a rollback.
  await store.sql("create table faults (errno integer, remaining integer) engine = MyISAM");
  await store.sql("insert into faults values (0, 0)");
  await store.sql(`create function fail_if_due() returns integer begin
    declare due integer default (select errno from faults where remaining > 0);
    update faults set remaining = remaining - 1;
    if due is not null then signal sqlstate 'HY000' set mysql_errno = due; end if;
    return 1;
  end`);
  await store.sql("create trigger fails before insert on journal_entries for each row set @passed = fail_if_due()");
});

async function failWith(errno: number, times: number) {
  await store.sql("update faults set errno = ?, remaining = ?", errno, times);
  onTestFinished(async () => void (await store.sql("update faults set remaining = 0")));
}

const ofMysql = [1037, 1040, 1041, 1047, 1053, 1135, 1158, 1180, 1203, 1205, 1213, 1226, 1317, 1412, 1615, 1637];
const ofMysqlClusters = [3024, 3032, 3100, 3101, 3169, 3572, 3781, 3797, 4031];
const ofMariaDb = [1020, 1927, 1969, 4060];
const ofTidb = [8002, 8005, 8020, 8022, 8027, 8028, 8120, 8229, 8252, 9001, 9002, 9003, 9004, 9005, 9006, 9007, 9008];
const readOnly = [1036, 1290, 1792, 1836, 1874, 3989];

test.each([ofMysql, ofMysqlClusters, ofMariaDb, ofTidb, readOnly].flat())("error %i is waited out", async (errno) => {
  const id = await journalWith(store.api);
  await failWith(errno, 3);
  expect(await append(store.api, id, { type: "a" })).toMatchObject({ first_seq: 1 });
  expect(await entriesOf(store.api, id)).toHaveLength(1);
  await failWith(errno, 2);
  expect(await store.sql("select fail_if_due() as passed")).toEqual([{ passed: 1 }]);
});

test.each([
  [9008, "unavailable"],
  [1836, "unavailable"],
  [1114, "storage_full"],
  [1142, "internal"],
  [8004, "internal"],
])("error %i that stays is %s, and fails the health check", async (errno, code) => {
  const id = await journalWith(store.api);
  await failWith(errno, 1_000_000);
  await expect(append(store.api, id, { type: "a" })).rejects.toMatchObject({ code });
  await expect(store.service.checkHealth()).rejects.toMatchObject({ code });
  await failWith(errno, 0);
  await store.service.checkHealth();
  expect(await entriesOf(store.api, id)).toEqual([]);
});
