import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import type { Workspace } from "../support/mount.js";
import { startServer } from "../support/server-process.js";
import { databases } from "../support/store.js";
import { dice, effort, report } from "./effort.js";
import { Ledger } from "./ledger.js";
import { mounted, mountedOn, ownMariaDb, scratch, served, storeEnv } from "./rigs.js";

const killsPerJournal = 25;

/** Gives how many writes ended in each way. */
async function killUnderLoad(
  name: string,
  rounds: number,
  store: Workspace,
  load: (ledger: Ledger) => void,
  killAndRestart: () => Promise<void>,
) {
  const { below } = dice(name);
  const totals: Record<string, number> = {};
  for (let done = 0; done < rounds; ) {
    const ledger = new Ledger((await store.sh("journal new")).stdout.trim());
    load(ledger);
    do {
      await ledger.progress();
      await sleep(below(100));
      await killAndRestart();
    } while (++done < rounds && done % killsPerJournal > 0);
    await ledger.progress();
    for (const [outcome, count] of Object.entries(await ledger.audit(store)))
      totals[outcome] = (totals[outcome] ?? 0) + count;
  }
  report(`kill -9 of ${name}`, { rounds, ...totals });
  return totals;
}

test.each(databases)("kill -9 of a mount on %s loses no acknowledged entry", async (kind) => {
  const store = scratch({ env: await storeEnv(kind) });
  await store.sh("journal admin keys init");
  const start = () => mountedOn(store, { env: { JOURNAL_SEAL_AFTER: "20ms" } });
  let mount = await start();
  const outcomes = await killUnderLoad(
    `a mount on ${kind}`,
    effort(3, kind === "SQLite" ? 250 : 75),
    store,
    (ledger) => ledger.writeThrough(store.dir, 3),
    async () => {
      await mount.kill("SIGKILL");
      mount = await start();
    },
  );
  expect(["ok", "EINVAL", "ENOTCONN", "ECONNABORTED"]).toEqual(expect.arrayContaining(Object.keys(outcomes)));
});

test.each(databases)("kill -9 of a server on %s is not even seen by its writers", async (kind) => {
  const store = await served(await storeEnv(kind));
  const remote = await mounted({ env: store.clientEnv });
  const outcomes = await killUnderLoad(
    `a server on ${kind}`,
    effort(2, 75),
    store,
    (ledger) => ledger.writeThrough(remote.dir, 2).writeTo(store.client, 2),
    async () => {
      await store.server.kill("SIGKILL");
      store.server = await startServer(store.env, Number(new URL(store.server.url).port));
    },
  );
  expect(["ok", "EINVAL"]).toEqual(expect.arrayContaining(Object.keys(outcomes)));
});

test("kill -9 of MariaDB is not even seen by the writers of a mount and a server on it", async () => {
  const mariaDb = await ownMariaDb();
  const store = await served({ JOURNAL_DB: await mariaDb.newDatabase() });
  await mountedOn(store);
  const outcomes = await killUnderLoad(
    "MariaDB",
    effort(2, 100),
    store,
    (ledger) => ledger.writeThrough(store.dir, 2).writeTo(store.client, 2),
    () => mariaDb.crash().then(mariaDb.restart),
  );
  expect(["ok", "EINVAL"]).toEqual(expect.arrayContaining(Object.keys(outcomes)));
});
