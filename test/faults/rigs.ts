// What fault tests start. All of it ends with the current test.
import { inject, onTestFinished } from "vitest";
import { newDatabaseOn, startMariaDb } from "../../scripts/mariadb.js";
import { JournalClient } from "../../src/client/journal-client.js";
import { createWorkspace, type MountOptions, startMount, type Workspace } from "../support/mount.js";
import { startServed } from "../support/server-process.js";
import type { DatabaseKind } from "../support/store.js";

function forThisTest<Thing extends { stop(): unknown }>(thing: Thing): Thing {
  onTestFinished(async () => void (await thing.stop()));
  return thing;
}

export const scratch = (options?: MountOptions) => forThisTest(createWorkspace(options));
export const ownMariaDb = async (flags?: string[]) => forThisTest(await startMariaDb(flags));
export const mounted = async (options?: MountOptions) => forThisTest(await startMount(options));

/** A mount on the workspace's folder and store. */
export function mountedOn({ dir, home, env }: Workspace, options: MountOptions = {}) {
  return mounted({
    dir,
    home,
    ...options,
    env: { ...(env.JOURNAL_DB && { JOURNAL_DB: env.JOURNAL_DB }), ...options.env },
  });
}

export async function storeEnv(kind: DatabaseKind): Promise<Record<string, string>> {
  return kind === "MariaDB" ? { JOURNAL_DB: await newDatabaseOn(inject("mariaDbUrl")) } : {};
}

export async function served(env?: Record<string, string>) {
  const workspace = forThisTest(await startServed(env));
  const { JOURNAL_SERVER: server, JOURNAL_TOKEN: token } = workspace.clientEnv;
  return Object.assign(workspace, { token, client: new JournalClient({ server, token }) });
}
