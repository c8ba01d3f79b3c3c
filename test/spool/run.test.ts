import { expect, test } from "vitest";
import { spoolRig } from "./rig.js";

const work = `sh -c 'echo text > made; echo "{\\"type\\":\\"note\\"}" >> $JOURNAL_MOUNT/$JOURNAL_ID/entries'`;
const story = "run.started\nnote\nfs.write\nrun.completed\njournal.control.close\n";

test("a run starts and ends with the server away, and the next run delivers it with its changes", async () => {
  const rig = await spoolRig();
  rig.goAway();
  const { code, stderr } = await rig.machine.sh(`journal run --spool --id first -- ${work}`);
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/first: 6 writes undelivered.*journal spool send.*\nfirst\n$/s);

  rig.comeBack();
  expect(await rig.machine.sh("journal run --spool --id second -- true")).toMatchObject({
    code: 0,
    stderr: "second\n",
  });
  expect(
    await rig.there("journal verify first --scope artifacts,seals > /dev/null && journal cat first | jq -r .type"),
  ).toBe(story);
  expect(await rig.there("journal diff first")).toContain("+text");
  expect(await rig.there("journal cat first --seq 1 | jq -r .source")).toBe("gateway_observed\n");
});

test("a run whose id turns out to be taken is kept apart from that journal", async () => {
  const rig = await spoolRig();
  await rig.there("journal new --id taken");
  expect((await rig.machine.sh("journal run --spool --id taken -- true")).stderr).toContain("exists already");
  rig.goAway();
  await rig.here(`journal run --spool --id taken -- ${work}`);
  rig.comeBack();
  expect(await rig.machine.sh("journal spool send")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("exists already"),
  });
  expect((await rig.machine.sh("journal spool drop taken")).stderr).toContain("could join another's journal");
  // The other journal is remembered, so that a send which is cut off cannot be finished into the first.
  rig.proxy.cutsRequest = (request) => request.includes("idempotency-key");
  expect((await rig.machine.sh("journal spool send taken --into free")).code).toBe(1);
  rig.comeBack();
  await rig.here("journal spool send");
  expect(await rig.there("journal cat taken; journal cat free | jq -r .type")).toBe(story);
});

test("a run that was killed is closed behind its entries", async () => {
  const rig = await spoolRig();
  rig.goAway();
  await rig.here(`journal run --spool --no-changes --id killed -- sh -c 'touch started; exec sleep 60' > /dev/null 2>&1 &
    until test -e started; do sleep 0.02; done; kill -9 $!; wait
    journal run --spool --no-changes -- true`);
  rig.comeBack();
  await rig.here("journal spool send");
  expect(await rig.there("journal cat killed | jq -r .type")).toBe(
    "run.started\nrun.interrupted\njournal.control.close\n",
  );
});

test("a run that fills the spool ends with its gap on the record, and its command cannot see the spool", async () => {
  const rig = await spoolRig();
  rig.goAway();
  const flood = `ls ${rig.spoolFile} 2> /dev/null; yes '{"type":"a"}' | cat >> $JOURNAL_MOUNT/$JOURNAL_ID/entries; true`;
  const run = await rig.machine.sh('journal run --spool --spool-limit 1M --id full -- sh -c "$FLOOD"', {
    env: { FLOOD: flood },
  });
  expect(run).toMatchObject({ code: 1, stdout: "" });
  rig.comeBack();
  await rig.here("journal spool send");
  const ending = await rig.there(`journal cat full | tail -n 3 | jq -r '"\\(.type) \\(.status)"'`);
  expect(ending).toMatch(/^record.gap .*\nrun.completed incomplete\njournal.control.close/);
});

test("a spooled run says so, and its calls take as long as they did", async () => {
  const rig = await spoolRig();
  rig.goAway();
  const call = {
    type: "assistant",
    session_id: "s",
    message: { content: [{ type: "tool_use", id: "t", name: "Bash", input: { command: "make" } }] },
  };
  const result = {
    type: "user",
    session_id: "s",
    message: { content: [{ type: "tool_result", tool_use_id: "t", content: "done", is_error: false }] },
  };
  await rig.here(`echo '${JSON.stringify(call)}' > call; echo '${JSON.stringify(result)}' > result
    journal run --spool --id j --ingest claude-stream -- sh -c 'cat call
      until grep -q "undelivered.:3" $JOURNAL_MOUNT/j/head; do sleep 0.02; done; sleep 0.3; cat result'`);
  rig.comeBack();
  const shown = await rig.here("journal spool send; journal show j");
  expect(shown).toMatch(/make .*ok +[\d.]+m?s/);
  expect(shown).toContain("spooled");
});

test.each(["", "--spool"])("journal run %s with a token that may not observe makes no journal", async (flag) => {
  const rig = await spoolRig();
  const token = (await rig.there("journal token create --permission create,append,seal")).trim();
  const run = await rig.machine.sh(`JOURNAL_TOKEN=${token} journal run ${flag} --id j -- true`);
  expect(run).toMatchObject({
    code: 1,
    stderr: "journal: this needs the permission journal:source:gateway_observed\n",
  });
  expect(await rig.here("journal find --journal j; journal spool list")).toBe("");
});
