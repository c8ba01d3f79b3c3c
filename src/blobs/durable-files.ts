import { mkdir, open } from "node:fs/promises";
import { dirname } from "node:path";

/** Makes the names in a folder durable. */
export async function syncFolder(path: string): Promise<void> {
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}

export async function makePrivateFolder(path: string): Promise<void> {
  const topmost = await mkdir(path, { recursive: true, mode: 0o700 });
  for (let made = path; topmost !== undefined && made.length >= topmost.length; made = dirname(made))
    await syncFolder(dirname(made));
}
