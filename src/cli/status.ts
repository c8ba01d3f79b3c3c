import { type BackendOptions, openBackend } from "./backend.js";
import { defaultMountDir, mountState } from "./mount-point.js";
import { journalHome } from "./open-service.js";
import { print } from "./output.js";

export async function run(options: BackendOptions): Promise<void> {
  const dir = options.mount || process.env.JOURNAL_MOUNT || defaultMountDir();
  await print(`mount  ${dir} (${mountState(dir)})\nhome   ${journalHome()}\n`);
  const backend = await openBackend(options);
  await print(`using  ${backend.description}\n`);
  await backend.check().finally(() => backend.close());
}
