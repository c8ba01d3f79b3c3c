import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { mounted, scratch, served } from "../faults/rigs.js";
import { startProxy } from "../support/proxy.js";

/** A server behind a proxy, and a second machine: a workspace with its own home, whose commands use that server. */
export async function spoolRig(serverEnv: Record<string, string> = {}) {
  const store = await served(serverEnv);
  const proxy = await startProxy(store.server.url);
  onTestFinished(proxy.stop);
  const env = { JOURNAL_SERVER: proxy.url, JOURNAL_TOKEN: store.token };
  const machine = scratch({ env });
  const out = async (where: typeof machine, script: string): Promise<string> => {
    const { stdout, stderr, code } = await where.sh(script);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  return {
    store,
    proxy,
    machine,
    spoolFile: join(machine.home, "spool", "spool.db"),
    /** Runs a script that must succeed. */
    here: (script: string) => out(machine, script),
    there: (script: string) => out(store, script),
    mount: (args: string[] = [], more: Record<string, string> = {}) =>
      mounted({ dir: machine.dir, home: machine.home, args: ["--spool", ...args], env: { ...env, ...more } }),
    goAway: () => void Object.assign(proxy, { cutsRequest: () => true }),
    comeBack: () => void Object.assign(proxy, { cutsRequest: () => false, cutsReply: () => false, isSilent: false }),
    /** Waits until the mount's `head` says that this many writes are left. */
    untilHead: (id: string, test = ".undelivered == 0 and (.stale | not)") =>
      out(machine, `until jq -e '${test}' $J/${id}/head > /dev/null; do sleep 0.02; done`),
  };
}
