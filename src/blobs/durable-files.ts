import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, open, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

const draftPattern = /(^|\/)\.[\w-]{36}\.partial$/;

/** Writes a private file that is whole or absent, wherever a crash falls. `check` sees it before it gets its name. */
export async function writeWhole(
  path: string,
  content: string | AsyncIterable<Buffer>,
  check?: (draft: string) => Promise<void>,
): Promise<void> {
  const folder = dirname(path);
  const draft = join(folder, `.${randomUUID()}.partial`);
  await makePrivateFolder(folder);
  try {
    await writeFile(draft, content, { mode: 0o600, flush: true });
    await check?.(draft);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
  await syncFolder(folder);
}

/** Removes what `writeWhole` was writing, in or below `folder`, when a crash cut it off. */
export async function removeDrafts(folder: string, writtenBeforeMs: number): Promise<void> {
  for (const name of existsSync(folder) ? await readdir(folder, { recursive: true }) : []) {
    const path = join(folder, name);
    const draft = draftPattern.test(name) ? await stat(path).catch(() => undefined) : undefined;
    if (draft && draft.mtimeMs < writtenBeforeMs) await rm(path, { force: true });
  }
}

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
