import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { spoolRig } from "../spool/rig.js";
import { asRoot, waitUntil } from "../support/mount.js";
import { startServer } from "../support/server-process.js";
import { databases } from "../support/store.js";
import { dice, effort, report } from "./effort.js";
import { Ledger } from "./ledger.js";
import { mounted, storeEnv } from "./rigs.js";

type Rig = Awaited<ReturnType<typeof spoolRig>>;

async function auditOnceDelivered(rig: Rig, ledger: Ledger) {
  await ledger.stop();
  rig.comeBack();
  const { code, stderr } = await rig.machine.sh("journal spool send", { timeoutMs: 120_000 });
  expect(code, stderr).toBe(0);
  return ledger.audit(rig.store);
}

test.each(databases)(
  "kill -9 of a spooling mount and of its server on %s loses, doubles and reorders nothing",
  async (kind) => {
    const { below } = dice(`spool ${kind}`);
    const rig = await spoolRig(await storeEnv(kind));
    let mount = await rig.mount();
    await rig.here("mkdir $J/j");
    const ledger = new Ledger("j").writeThrough(rig.machine.dir, 3, 1);
    const kills = { mount: 0, server: 0 };
    const killMount = async () => {
      kills.mount++;
      await mount.kill("SIGKILL");
      mount = await rig.mount();
    };
    for (let round = 0; round < effort(2, 50); round++) {
      rig.proxy.delayMs = below(30);
      await ledger.progress();
      await sleep(below(100));
      await killMount();
      await ledger.progress();
      await sleep(below(100));
      kills.server++;
      await rig.store.server.kill("SIGKILL");
      await ledger.progress();
      if (round % 2 === 1) await killMount();
      rig.store.server = await startServer(rig.store.env, Number(new URL(rig.store.server.url).port));
      await rig.untilHead("j", ".stale | not");
    }
    const outcomes = await auditOnceDelivered(rig, ledger);
    expect(["ok", "EINVAL", "ENOTCONN", "ECONNABORTED"]).toEqual(expect.arrayContaining(Object.keys(outcomes)));
    report(`kill -9 beside a spool on ${kind}`, { ...kills, ...outcomes });
  },
);

test("cut connections are not even seen by the writers of two mounts that share a spool", async () => {
  const { below } = dice("spool network");
  const rig = await spoolRig();
  await rig.mount();
  const second = await mounted({
    home: rig.machine.home,
    args: ["--spool"],
    env: { ...rig.store.clientEnv, JOURNAL_SERVER: rig.proxy.url },
  });
  await rig.here("mkdir $J/j");
  const ledger = new Ledger("j").writeThrough(rig.machine.dir, 2, 2).writeThrough(second.dir, 2, 2);
  const cuts = { requests: 0, replies: 0 };
  rig.proxy.cutsRequest = () => below(12) === 0 && ++cuts.requests > 0;
  rig.proxy.cutsReply = (request) => request.includes('"note"') && below(3) === 0 && ++cuts.replies > 0;
  for (const end = Date.now() + effort(0, 90_000); Date.now() < end || cuts.replies < 2; ) await ledger.progress();
  const outcomes = await auditOnceDelivered(rig, ledger);
  expect(["ok", "EINVAL"]).toEqual(expect.arrayContaining(Object.keys(outcomes)));
  report("a bad network behind a spool", { ...cuts, ...outcomes });
});

test.each(["the spool", "something else"])(
  "when %s fills the spool's disk, writers get ENOSPC and then go on",
  async (filler) => {
    const rig = await spoolRig();
    const root = asRoot.join(" ");
    await rig.here(`mkdir $JOURNAL_HOME; ${root} mount -t tmpfs -o size=12m,uid=$UID small $JOURNAL_HOME`);
    onTestFinished(async () => void (await rig.machine.sh(`${root} umount -l $JOURNAL_HOME`)));
    await rig.mount();
    await rig.here("mkdir $J/j $J/flood");
    const ledger = new Ledger("j").writeThrough(rig.machine.dir, 2, 1);
    const refusals = () => [...ledger.outcomes.values()].flat().filter((outcome) => outcome === "ENOSPC").length;
    const floods = {
      "the spool": `yes '{"type":"a"}' | cat >> $J/flood/entries`,
      "something else": "cat /dev/zero > $JOURNAL_HOME/filler",
    };
    for (let round = 0; round < effort(1, 10); round++) {
      await ledger.progress();
      if (filler === "the spool") rig.goAway();
      const before = refusals();
      expect((await rig.machine.sh(floods[filler])).stderr).toContain("No space left");
      if (filler !== "the spool") await waitUntil(() => refusals() > before);
      await rig.here("rm -f $JOURNAL_HOME/filler");
      rig.comeBack();
      await rig.untilHead("flood");
    }
    await ledger.progress();
    const outcomes = await auditOnceDelivered(rig, ledger);
    expect(["ok", "EINVAL", "ENOSPC", "EIO"]).toEqual(expect.arrayContaining(Object.keys(outcomes)));
    report(`a spool's disk that ${filler} fills`, outcomes);
  },
);
