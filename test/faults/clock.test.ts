import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { dice, effort, report } from "./effort.js";
import { Ledger } from "./ledger.js";
import { mountedOn, scratch } from "./rigs.js";

test("a clock that jumps both ways stops no writer, follower or seal, and no entry's time goes back", async () => {
  const store = scratch();
  const clockFile = `${store.home}/clock`;
  const setClock = (days: number) => {
    writeFileSync(`${clockFile}.new`, `${days < 0 ? "" : "+"}${days}d\n`);
    renameSync(`${clockFile}.new`, clockFile);
  };
  mkdirSync(store.home);
  setClock(0);
  const env = {
    LD_PRELOAD: execFileSync("faketime", ["-m", "now", "printenv", "LD_PRELOAD"], { encoding: "utf8" }).trim(),
    FAKETIME_TIMESTAMP_FILE: clockFile,
    FAKETIME_NO_CACHE: "1",
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
    JOURNAL_SEAL_AFTER: "200ms",
  };
  await mountedOn(store, { env });
  await store.sh("mkdir $J/j");
  const following = store.sh("cat $J/j/follow | sha256sum", { timeoutMs: 300_000 });
  const ledger = new Ledger("j").writeThrough(store.dir, 2, 1);
  const { below } = dice("clock");
  const jumps = [-400, 400, ...Array.from({ length: effort(4, 500) }, () => below(800) - 400), -400];
  for (const days of jumps) {
    await ledger.progress();
    setClock(days);
  }
  await ledger.progress();
  const outcomes = await ledger.audit(store);
  expect(["ok", "EINVAL"]).toEqual(expect.arrayContaining(Object.keys(outcomes)));
  await expect.poll(async () => (await store.sh("jq .head_sealed $J/j/head")).stdout).toBe("true\n");

  const { stdout } = await store.sh("echo close > $J/j/ctl; sha256sum < $J/j/entries; jq -r .observed_at $J/j/entries");
  const [digest, ...times] = stdout.trimEnd().split("\n");
  expect((await following).stdout).toBe(`${digest}\n`);
  expect(times).toEqual(times.toSorted());
  expect(Date.parse(times.at(-1)) - Date.now()).toBeGreaterThan(399 * 86_400_000);
  report("a jumping clock", { jumps: jumps.length, ...outcomes });
});
