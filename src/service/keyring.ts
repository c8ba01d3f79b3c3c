import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, open, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { JournalError } from "../journal/errors.js";
import { newId } from "../journal/ids.js";
import type { Database } from "../store/database.js";
import { insertKeyRow, type KeyRow, readKeyRows } from "../store/key-rows.js";

export const keyPurposes = ["cursor"] as const;
export type KeyPurpose = (typeof keyPurposes)[number];

export interface Key {
  id: string;
  secret: Buffer;
}

const secretBytes = 32;

/** Secrets in a private folder, a file each. The database records their ids, and so which is in use. */
export class Keyring {
  readonly folder: string;
  readonly #database: Database;
  readonly #loaded = new Map<string, Key>();
  #rows: KeyRow[] = [];

  constructor(folder: string, database: Database) {
    this.folder = folder;
    this.#database = database;
  }

  /** Learns of keys that other processes made. */
  async refresh(): Promise<void> {
    this.#rows = await readKeyRows(this.#database);
  }

  /** Makes a key for each purpose that has none in this folder. */
  async createMissing(): Promise<void> {
    for (const purpose of keyPurposes) {
      if (!this.#newest(purpose)) await this.rotate(purpose);
    }
  }

  /** Older keys stay, for what was signed or encrypted with them. */
  async rotate(purpose: KeyPurpose): Promise<Key> {
    const key = { id: newId("key"), secret: randomBytes(secretBytes) };
    await writeDurably(this.#path(purpose, key.id), `${key.secret.toString("base64")}\n`);
    await this.#database.transaction(async (session) => {
      const rows = (await readKeyRows(session)).filter((row) => row.purpose === purpose);
      if (rows.some((row) => row.key_id === key.id)) return;
      await session.run(insertKeyRow({ purpose, generation: rows.length + 1, key_id: key.id, created_at: Date.now() }));
    });
    await this.refresh();
    return key;
  }

  current(purpose: KeyPurpose): Key {
    const key = this.#newest(purpose);
    if (key) return key;
    throw new JournalError("internal", `this daemon has no ${purpose} key`);
  }

  find(purpose: KeyPurpose, id: string): Key | undefined {
    if (!/^key_[0-9a-z]{26}$/.test(id)) return undefined;
    const name = `${purpose}/${id}`;
    if (!this.#loaded.has(name) && existsSync(this.#path(purpose, id))) {
      const secret = Buffer.from(readFileSync(this.#path(purpose, id), "utf8"), "base64");
      if (secret.length !== secretBytes)
        throw new JournalError("internal", `the file of ${purpose} key ${id} is damaged`);
      this.#loaded.set(name, { id, secret });
    }
    return this.#loaded.get(name);
  }

  #newest(purpose: KeyPurpose): Key | undefined {
    const row = this.#rows.findLast((row) => row.purpose === purpose && this.find(purpose, row.key_id));
    return row && this.find(purpose, row.key_id);
  }

  #path(purpose: KeyPurpose, id: string): string {
    return join(this.folder, `${purpose}.${id}`);
  }
}

async function writeDurably(path: string, text: string): Promise<void> {
  const folder = dirname(path);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(path, text, { mode: 0o600, flag: "wx", flush: true });
  for (const parent of [folder, dirname(folder)]) {
    const handle = await open(parent);
    await handle.sync().finally(() => handle.close());
  }
}
