import { expect, test } from "vitest";
import { spoolRig } from "./rig.js";

/** A mount that took two entries for `j`, and one for `other`, while somebody closed `j`. */
async function afterRefusal() {
  const rig = await spoolRig();
  await rig.mount();
  await rig.here("mkdir $J/j $J/other");
  rig.goAway();
  await rig.here(`echo hello > file; echo '{"type":"a"}' | JOURNAL_MOUNT=$J journal append j --artifact file
    echo '{"type":"b"}' | tee -a $J/j/entries $J/other/entries`);
  await rig.there("journal ctl j close");
  rig.comeBack();
  await rig.untilHead("j", ".refused == 2");
  return rig;
}

test("what is refused is kept and shown, holds up no other journal, and can go into another", async () => {
  const rig = await afterRefusal();
  await rig.untilHead("other");
  expect(JSON.parse(await rig.here("journal spool list --json"))).toMatchObject({
    journal_id: "j",
    undelivered: 2,
    refused: 2,
    reason: "journal j is closed and takes no more entries",
  });
  expect(await rig.here("journal spool show j | jq -r .type")).toBe("a\nb\n");
  expect((await rig.machine.sh(`echo '{"type":"c"}' >> $J/j/entries`)).stderr).toContain("not permitted");
  expect(await rig.machine.sh("journal spool send")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("is closed"),
  });

  await rig.here("journal new --id rescue; journal spool send j --into rescue");
  expect(await rig.there("journal cat rescue | jq -r .type; journal cat rescue --seq 1 --artifact file")).toBe(
    "a\nb\nhello\n",
  );
  expect(await rig.here("journal spool list")).toBe("");
});

test("drop discards the refused request alone, unless it is told otherwise", async () => {
  const rig = await afterRefusal();
  expect((await rig.machine.sh("journal spool drop j")).stderr).toBe("journal: discarded 1 write\n");
  expect(await rig.here("journal spool show j | jq -r .type")).toBe("b\n");
  await rig.here("journal spool drop j --all");
  expect(await rig.machine.sh("journal spool show j")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no write"),
  });
});

test("an entry for a journal that is made later goes out when it is sent again", async () => {
  const rig = await spoolRig();
  rig.goAway();
  await rig.mount(["--journal", "late", "--append-only"]);
  await rig.here(`echo '{"type":"a"}' >> $J/late/entries`);
  rig.comeBack();
  await rig.untilHead("late", ".refused == 1");
  await rig.here(`echo '{"type":"b"}' >> $J/late/entries; journal new --id late; journal spool send`);
  expect(await rig.there("journal cat late | jq -r .type")).toBe("a\nb\n");
});

test("a refused label holds up no entry", async () => {
  const rig = await spoolRig();
  await rig.mount();
  await rig.here(`mkdir $J/j; seq 65 | sed 's/^/label n=/' > $J/j/ctl; echo '{"type":"a"}' >> $J/j/entries`);
  await rig.untilHead("j", ".undelivered == 1 and .refused == 1");
  expect(await rig.there("journal cat j | tail -n 1 | jq -r .type")).toBe("a\n");
});

test("another token delivers only when asked, and then stores nothing twice that an unanswered try had stored", async () => {
  const rig = await spoolRig({ JOURNAL_KEY_WINDOW: "1ms" });
  const mount = await rig.mount();
  await rig.here("mkdir $J/j");
  rig.proxy.cutsReply = (request) => request.includes('"type":"a"');
  await rig.here(`echo '{"type":"a"}' >> $J/j/entries`);
  await expect.poll(() => rig.there("journal cat j | wc -l"), { timeout: 20_000 }).toBe("1\n");
  await rig.here(`echo '{"type":"b"}' >> $J/j/entries`);
  await mount.kill("SIGKILL");
  rig.comeBack();

  const token = (await rig.there("journal admin gc > /dev/null; journal token create --permission append")).trim();
  const unasked = await rig.machine.sh(`JOURNAL_TOKEN=${token} journal spool send`);
  expect(unasked).toMatchObject({ code: 1, stderr: expect.stringMatching(/delivered 0 writes.*--from/s) });
  await rig.here(`JOURNAL_TOKEN=${token} journal spool send --from $(journal spool list --json | jq -r .spool)`);
  expect(await rig.there("journal cat j | jq -r .type")).toBe("a\nb\n");
});

test("what the token may not do fails at once, also with the server away", async () => {
  const rig = await spoolRig();
  const token = (await rig.there("journal new --id j > /dev/null; journal token create --permission append")).trim();
  await rig.mount([], { JOURNAL_TOKEN: token });
  rig.goAway();
  const { stdout, stderr } = await rig.machine.sh(
    `echo '{"type":"a"}' >> $J/j/entries; echo close > $J/j/ctl; jq .undelivered $J/j/head`,
  );
  expect([stdout, stderr]).toEqual(["1\n", expect.stringContaining("Permission denied")]);
});

test("an append under a key that the server knows is kept, whatever the key looks like, and holds up nothing", async () => {
  const rig = await spoolRig();
  await rig.mount();
  await rig.here(`journal new --id j; echo '{"type":"a"}' | journal append j --idempotency-key spool:x
    echo '{"type":"b"}' | JOURNAL_MOUNT=$J journal append j --idempotency-key spool:x; echo '{"type":"c"}' >> $J/j/entries`);
  await rig.untilHead("j", ".undelivered == 1 and .refused == 1");
  expect(await rig.here("journal cat j | jq -r .type; journal spool show j | jq -r .type")).toBe("a\nc\nb\n");
});
