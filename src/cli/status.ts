import { type BackendOptions, journalHome, openDaemonBackend } from "./backend.js";
import { defaultMountDir, mountState } from "./mount-point.js";

export async function run(options: BackendOptions): Promise<void> {
  const dir = process.env.JOURNAL_MOUNT || defaultMountDir();
  const backend = await openDaemonBackend(options);
  await backend.close();
  console.log(`mount  ${dir} (${mountState(dir)})\nstore  ${backend.description}\nhome   ${journalHome()}`);
}
