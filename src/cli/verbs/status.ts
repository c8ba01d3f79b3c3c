import { adminGrant } from "../../access/caller.js";
import { type BackendOptions, openBackend } from "../../config/backend.js";
import { journalHome, spoolFile } from "../../config/settings.js";
import { hasCode } from "../../core/errors.js";
import { defaultMountDir, mountState, resolveMountDir } from "../../mount/mount-point.js";
import { readBacklogs } from "../../spool/spool-report.js";
import { attesterLines } from "../attester-lines.js";
import { spoolOfMount } from "../mount-spool.js";
import { print } from "../output.js";
import { describeBacklog } from "../spool-lines.js";

export async function run(options: BackendOptions): Promise<void> {
  const dir = options.mount || process.env.JOURNAL_MOUNT || defaultMountDir();
  await print(`mount  ${dir} (${mountState(dir)})\nhome   ${journalHome()}\n`);
  const spools = new Set([resolveMountDir(spoolFile()), spoolOfMount(resolveMountDir(dir)) ?? []].flat());
  for (const backlog of [...spools].flatMap(readBacklogs)) await print(`spool  ${describeBacklog(backlog)}\n`);
  // Someone who asks how things are should not wait until they are better.
  const backend = await openBackend({
    ...options,
    retryFor: options.retryFor ?? process.env.JOURNAL_RETRY_FOR ?? "2s",
  });
  await print(`using  ${backend.description}\n`);
  try {
    await backend.check();
    await print(attesterLines(await backend.apiFor(process.getuid?.() ?? 0, adminGrant).describeAttesters()));
  } catch (error) {
    // The caller may have no right to know, or the daemon may be of a version that has no witnesses.
    if (!hasCode(error, "forbidden", "not_found")) throw error;
  } finally {
    await backend.close();
  }
}
