import { expect, test } from "vitest";
import { quoteWords } from "../../src/agents/programs.js";
import { call, callsIn, TestRig } from "../agents/real/rig.js";
import { asRoot } from "../support/mount.js";

// These builds of the agents need /proc themselves, so they get one back. Their date is BSD's, which lacks %N.
test.each([
  ["claude", "-p MAIN --allowedTools Bash --continue", call("Bash", { command: "echo hello" })],
  ["codex", "exec -s danger-full-access MAIN", call("exec_command", { cmd: "echo hello" })],
  ["gemini", "--yolo -p MAIN", call("run_shell_command", { command: "echo hello" })],
  ["opencode", "run MAIN", call("bash", { command: "echo hello" })],
])("with no /proc, %s is recorded and imported", { timeout: 120_000 }, async (agent, args, step) => {
  const rig = new TestRig();
  const inside = `mkdir ../tools; PATH=$PWD/../tools:$PATH
    printf '#!/bin/sh\\nexec unshare --mount-proc %s "$@"' "$(command -v ${agent})" > ../tools/${agent}
    printf '#!/bin/sh\\nexec /bin/date "$(echo "$1" | sed s/%%3N/3N/)"' > ../tools/date; chmod +x ../tools/*
    mount -t tmpfs tmpfs /proc
    journal run --id run -- ${agent} ${args} && JOURNAL_HOME=$PWD/../other journal ingest > /dev/null &&
      JOURNAL_HOME=$PWD/../other journal find -t tool.call.started | wc -l
    status=$?; chown -hR ${process.getuid()} ${rig.scratch}; exit $status`;
  const variables = ["PATH", "HOME", "TMPDIR"].map((name) => `${name}=${rig.env[name]}`);
  const line = quoteWords([...asRoot, "env", ...variables, "unshare", "--mount", "sh", "-c", inside]);
  const { code, stdout, stderr } = await rig.sh({ MAIN: [step] }, line);
  expect([code, stdout], stderr).toEqual([0, expect.stringMatching(/^1\n$/m)]);
  expect(callsIn(rig.wholeRun("run"))).toEqual(["shell echo hello => ok"]);
});
