import { dirname } from "node:path";
import { onTestFinished } from "vitest";
import { quoteWords } from "../../src/agents/programs.js";
import { asOtherUser } from "../runner/other-user.js";
import { asRoot, createWorkspace, type ShellResult } from "../support/mount.js";

/** Runs bash in a mount namespace that root has first changed with `setUp`. Both get the workspace's folder as $SCRATCH. */
export function shOnMachine(setUp: string, user: "root" | "ordinary", script: string, env = {}): Promise<ShellResult> {
  const workspace = createWorkspace();
  onTestFinished(() => workspace.stop());
  const scratch = dirname(workspace.home);
  const become = user === "root" ? "" : quoteWords(asOtherUser(scratch));
  const inside = `set -e\n${setUp}\nexec ${become} bash -c "$script"`;
  const sudo = asRoot.join(" ");
  const line = `${sudo} env PATH="$PATH" HOME=${scratch} unshare --mount bash -c "$inside"
    status=$?; ${sudo} chown -hR $(id -u) ${scratch}; exit $status`;
  return workspace.sh(line, { env: { ...env, inside, script, SCRATCH: scratch }, timeoutMs: 100_000 });
}
