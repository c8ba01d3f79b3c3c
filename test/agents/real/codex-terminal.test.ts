import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { call, callsIn, ofType, TestRig } from "./rig.js";

const shell = (cmd, more = {}) => call("exec_command", { cmd, ...more });
const promptsIn = (entries) => ofType(entries, "user.message").map((entry) => entry.summary.payload.content[0].text);
const ready = /Ask Codex to do anything[\s\S]*GPT-5\.5 \w+ ·/i;

/** Codex would first offer a newer model. */
function newRig() {
  const rig = new TestRig();
  appendFileSync(`${rig.home}/.codex/config.toml`, '[notice.model_migrations]\n"gpt-5.5" = "gpt-6-sol"\n');
  return rig;
}

async function start(rig, steps, id, words = "") {
  const terminal = rig.terminal(steps, `journal run --id ${id} -- codex ${words}`);
  await terminal.waitFor(ready);
  const turnsEnded = () => rig.entries(id).filter(({ type }) => /^agent\.turn\.(completed|failed)$/.test(type)).length;
  return {
    ...terminal,
    /** The journal has each turn while the run goes on. */
    waitForTurns: (count) => expect.poll(turnsEnded, { timeout: 60_000, interval: 500 }).toBe(count),
    async quit() {
      await terminal.enter("/quit");
      await terminal.waitFor(/exit code \d/);
      expect(terminal.screen()).toContain("exit code 0");
    },
  };
}

test("two interactive runs in one folder do not mix, and a later one resumes with only what is new", async () => {
  const rig = newRig();
  const steps = {
    LEFT: [shell("echo left")],
    RIGHT: [shell("echo right")],
    ASK: [shell("ls", { sandbox_permissions: "require_escalated", justification: "to look" })],
    FRESH: [shell("echo fresh")],
    AGAIN: [shell("echo again")],
  };
  const left = await start(rig, steps, "left");
  const right = await start(rig, steps, "right");
  // Codex's sandbox makes mount points in the folder and then removes them, which can fail another Codex's command.
  await left.enter("LEFT");
  await left.waitForTurns(1);
  await right.enter("RIGHT");
  await right.waitForTurns(1);

  await Promise.all([left.enter("!exit 7"), right.enter("ASK")]);
  await right.waitFor("Would you like to run");
  right.press("Escape");
  await Promise.all([left.waitForTurns(2), right.waitForTurns(2)]);
  await right.quit();

  await left.enter("/new");
  await left.waitFor("Where should the new conversation run?");
  left.press("Enter");
  await expect.poll(left.screen, { timeout: 60_000 }).not.toMatch(/Where should|exit 7/);
  await left.enter("FRESH");
  await left.waitForTurns(3);
  await left.quit();

  const later = await start(rig, steps, "later", "resume --last");
  await later.enter("AGAIN");
  await later.waitForTurns(1);
  await later.quit();

  const recorded = (id) => [promptsIn(rig.wholeRun(id)), callsIn(rig.entries(id))];
  expect(recorded("left")).toEqual([
    ["LEFT", "FRESH"],
    ["shell echo left => ok", "shell exit 7 => error", "shell echo fresh => ok"],
  ]);
  expect(recorded("right")).toEqual([
    ["RIGHT", "ASK"],
    ["shell echo right => ok", "shell ls => denied"],
  ]);
  expect(recorded("later")).toEqual([["AGAIN"], ["shell echo again => ok"]]);
}, 240_000);

test("quitting with no prompt is no gap", async () => {
  const rig = newRig();
  const run = await start(rig, {}, "idle");
  await run.quit();
  expect(ofType(rig.wholeRun("idle"), "run.completed")).toMatchObject([{ status: "ok" }]);
});
