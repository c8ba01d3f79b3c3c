import { execFileSync, spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { asRoot, createWorkspace } from "../support/mount.js";

/** An interactive shell in a real terminal. */
function openTerminal(variables: Record<string, string>) {
  const workspace = createWorkspace({ env: { ...variables, PS1: "$ ", HISTFILE: "" } });
  const scratch = dirname(workspace.home);
  const server = ["-S", join(scratch, "tmux"), "-f", "/dev/null"];
  const tmux = (...args: string[]) =>
    execFileSync("tmux", [...server, ...args], { env: workspace.env, encoding: "utf8" });
  tmux("new-session", "-d", "-x", "120", "-y", "40", "-c", join(scratch, "work"), "bash", "--norc");
  onTestFinished(async () => {
    spawnSync("tmux", [...server, "kill-server"]);
    await workspace.stop();
  });
  return {
    tmux,
    enter: (line: string) => tmux("send-keys", line, "Enter"),
    waitFor: (text: RegExp) => expect.poll(() => tmux("capture-pane", "-p", "-J"), { timeout: 30_000 }).toMatch(text),
  };
}

describe.each(["", "--no-sandbox", "--ingest codex-exec", "--trace", "--trace --no-sandbox"])(
  "in a terminal, a run with %j",
  { timeout: 120_000 },
  (flags) => {
    test("sees its size change, stops and goes on, and has its last output shown", async () => {
      const child = `exec > >(trap '' TSTP; cat; sleep 0.3; echo drained); trap 'stty size < /dev/tty' WINCH; tty > /dev/null && echo ready
      until read -t 0; do sleep 0.05; done; read -r line; echo "got $line"; kill -STOP $$; echo woken`;
      const { tmux, enter, waitFor } = openTerminal({ child });
      enter(`journal run ${flags} -- bash -c "$child"`);
      await waitFor(/^ready$/m);
      tmux("resize-window", "-x", "100", "-y", "30");
      await waitFor(/^30 100$/m);
      tmux("send-keys", "C-z");
      await waitFor(/Stopped/);
      enter("fg");
      await waitFor(/fg\njournal run/);
      enter("typed");
      await waitFor(/Stopped.*Stopped/s);
      enter('fg; echo "code $?"');
      await waitFor(/got typed.*woken.*drained/s);
      await waitFor(/code 0/);
    });
  },
);

test.each([
  ["with a ps that works, as on macOS", "exec unshare --mount-proc /bin/ps", "kill -STOP $$"],
  ["and no ps", "exit 1;", "kill -TSTP 0"],
])("with no /proc %s, a run stops with its command and goes on", { timeout: 120_000 }, async (_, ps, stop) => {
  const inside = `mount -t tmpfs tmpfs /proc; echo '#!/bin/sh\n${ps} "$@"' > ../bin/ps; chmod +x ../bin/ps
    PS1='inside ' exec bash --norc`;
  const child = `trap 'echo interrupted; exit 7' INT; ${stop}; echo woken; while :; do sleep 0.05; done`;
  const { tmux, enter, waitFor } = openTerminal({ inside, child });
  enter(`${asRoot.join(" ")} env PATH="$PATH" unshare --mount sh -c "$inside"`);
  await waitFor(/^inside/m);
  enter('journal run -- bash -c "$child"');
  await waitFor(/Stopped/);
  enter('fg; echo "code $?"; chown -hR $(stat -c %u ..) ..; echo tidy');
  await waitFor(/woken/);
  tmux("send-keys", "C-c");
  await waitFor(/interrupted.*code 7\ntidy/s);
});
