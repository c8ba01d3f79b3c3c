import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { afterAll, beforeAll, inject } from "vitest";
import { newDatabaseOn } from "../../scripts/mariadb.js";
import type { Caller } from "../../src/access/caller.js";
import type { AdminApi } from "../../src/core/admin-api.js";
import type { JournalApi } from "../../src/core/api.js";
import { sha256 } from "../../src/core/hashing.js";
import { newId } from "../../src/core/ids.js";
import { JournalService, type ServiceSettings } from "../../src/service/journal-service.js";
import type { Database } from "../../src/store/database.js";
import { openDatabase } from "../../src/store/open-database.js";

export const databases = ["SQLite", "MariaDB"] as const;
export type DatabaseKind = (typeof databases)[number];

export function caller(overrides: Partial<Caller> = {}): Caller {
  return {
    tenantId: "local",
    writer: { id: "7", type: "uid" },
    grant: { permissions: ["journal:admin"] },
    ...overrides,
  };
}

export interface TestStore {
  settings: ServiceSettings;
  service: JournalService;
  api: JournalApi;
  admin: AdminApi;
  database: Database;
  /** Goes around the service, as someone with the database's password can. */
  sql<Row = Record<string, unknown>>(text: string, ...parameters: unknown[]): Promise<Row[]>;
  keyOf(journalId: string): Promise<number>;
  /** Another service on the same database, as a second daemon would be. */
  openAnother(overrides?: Partial<ServiceSettings>): Promise<JournalService>;
  /** The same, for a test that watches or breaks its database. */
  openWithDatabase(overrides?: Partial<ServiceSettings>): Promise<{ service: JournalService; database: Database }>;
  close(): Promise<void>;
}

/** `server` is where a database is made, unless `db` names one. */
type StoreOverrides = Partial<ServiceSettings> & { server?: string };

export async function openStore(kind: DatabaseKind, { server, ...overrides }: StoreOverrides = {}): Promise<TestStore> {
  const home = mkdtempSync(join(tmpdir(), "journalfs-"));
  const settings = {
    home,
    db: kind === "MariaDB" ? await newDatabaseOn(server ?? inject("mariaDbUrl")) : undefined,
    ...overrides,
  };
  const services: JournalService[] = [];
  const openWithDatabase = async (changes: Partial<ServiceSettings> = {}) => {
    const own = { ...settings, ...changes };
    const database = await openDatabase(own.db ?? join(own.home, "journal.db"), own);
    services.push(await JournalService.on(database, own));
    return { database, service: services.at(-1) };
  };
  const { database, service } = await openWithDatabase();
  // A tenant apart, so that tests find their own system journal empty.
  if (!database.driver.file) await service.admin("set-up").initKeys();
  const sql = async <Row>(text: string, ...parameters: unknown[]): Promise<Row[]> => {
    if (/^\s*(select|explain|analyze)/i.test(text)) return database.all<Row>({ sql: text, parameters });
    await database.transaction((session) => session.run({ sql: text, parameters }));
    return [];
  };
  return {
    settings,
    service,
    api: service.as(caller()),
    sql,
    keyOf: async (id) =>
      (await sql<{ journal_key: number }>("select journal_key from journals where journal_id = ?", id))[0].journal_key,
    database,
    admin: service.admin("local"),
    openWithDatabase,
    openAnother: async (changes) => (await openWithDatabase(changes)).service,
    async close() {
      for (const open of services) await open.close();
      rmSync(home, { recursive: true, force: true });
    },
  };
}

/** One store for the enclosing `describe`. Its fields are set before the first test. */
export function useStore(kind: DatabaseKind, overrides: StoreOverrides = {}): TestStore {
  const store = {} as TestStore;
  beforeAll(async () => void Object.assign(store, await openStore(kind, overrides)));
  afterAll(() => store.close());
  return store;
}

export function append(api: JournalApi, journalId: string, ...entries: (object | string)[]) {
  const texts = entries.map((entry) => (typeof entry === "string" ? entry : JSON.stringify(entry)));
  return api.append(journalId, { entries: texts, idempotencyKey: newId("app") });
}

export async function journalWith(api: JournalApi, ...entries: (object | string)[]): Promise<string> {
  const { journal_id: id } = await api.createJournal({});
  for (let start = 0; start < entries.length; start += 500) await append(api, id, ...entries.slice(start, start + 500));
  return id;
}

export async function linesOf(api: JournalApi, journalId: string): Promise<string[]> {
  const lines: string[] = [];
  for (;;) {
    const page = await api.readEntries(journalId, { afterSeq: lines.length, limit: 1000 });
    if (page.count === 0) return lines;
    lines.push(...page.lines.toString().split("\n").slice(0, -1));
  }
}

export async function entriesOf(api: JournalApi, journalId: string) {
  return (await linesOf(api, journalId)).map((line) => JSON.parse(line));
}

export function notes(count: number, members: object = {}) {
  return Array.from({ length: count }, (_, n) => ({ type: "note", n, ...members }));
}

export async function bytesOf(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  return Buffer.concat(await Readable.from(chunks).toArray());
}

/** The lines with one edit, and every hash after it put right, as a forger would. */
export function rewriteChain(lines: string[], from: string, to: string): string[] {
  let previous = JSON.parse(lines[0]).prev_hash;
  return lines.map((line) => {
    const body = line
      .replace(from, to)
      .replace(/(?<="prev_hash":")[^"]*/, previous)
      .replace(/,"entry_hash":"[^"]*"}$/, "}");
    previous = sha256(body);
    return `${body.slice(0, -1)},"entry_hash":"${previous}"}`;
  });
}

/** Copies the journals' tables, and gives a function that puts them back under the running daemons. */
export async function backUp({ sql, database }: TestStore): Promise<() => Promise<void>> {
  const tables = ["journals", "journal_entries", "journal_append_requests", "journal_labels", "journal_seals"];
  tables.push("journal_segments", "journal_segment_blocks");
  const suffix = newId("req");
  for (const table of tables) await sql(`create table ${table}_${suffix} as select * from ${table}`);
  const statements = [
    ...tables.toReversed().map((table) => `delete from ${table}`),
    ...tables.map((table) => `insert into ${table} select * from ${table}_${suffix}`),
  ];
  // At once, or a follower could look while the journal is not there at all.
  return () => database.driver.write(statements.map((text) => ({ sql: text, parameters: [] })));
}
