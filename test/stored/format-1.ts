// Stores and archives as earlier versions wrote them. Every later version must open them, so they are never rewritten.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { createConnection } from "mysql2/promise";
import { expect, inject } from "vitest";
import { newDatabaseOn } from "../../scripts/mariadb.js";
import { formatSeal } from "../../src/core/evidence/seal.js";
import { verifyScopes } from "../../src/core/evidence/verdict.js";
import { JournalService } from "../../src/service/journal-service.js";
import { parseMysqlUrl } from "../../src/store/mysql/mysql-url.js";
import { append, bytesOf, caller } from "../support/store.js";

export const heads = {
  "schema-4": {
    closed: "sha256:94f0b4ff96072d55d82aae1418064c2fb8ccb7b7363da0185a91d88cb0bd7a4f",
    open: "sha256:42ddc569f0696f7c66715276ecc5032578507fbe08527c918ab0cd039d784cb5",
  },
  "schema-5": {
    closed: "sha256:ae6f47176ab2414df4ff9af5b75a5cef60a89f50518de68e454f196637bd57e8",
    open: "sha256:27c1e6e25acd4fb225cf4f5868d8f6b9fa054b9d1a885d0c109d9067b14731a6",
  },
  "mysql-schema-4": {
    closed: "sha256:45e7ecfb9283c005c153ed0b09546ff1682fe1316e868d68e97dce1aed1a11ec",
    open: "sha256:df239df6eb6819465e19a112d443467527c69f62a495864b080a75fc827b5951",
  },
};
type Schema = keyof typeof heads | "schema-8" | "mysql-schema-7" | "schema-12" | "mysql-schema-11";

export function storedFile(schema: Schema, name: string): string {
  return fileURLToPath(new URL(`format-1/${schema}/${name}`, import.meta.url));
}

export function unpackStore(home: string, schema: Schema): void {
  mkdirSync(home, { recursive: true });
  execFileSync("tar", ["--no-same-owner", "-xzf", storedFile(schema, "home.tar.gz"), "-C", home]);
}

/** Gives the URL of a new database that holds the schema's dump. */
export async function loadDump(schema: Schema): Promise<string> {
  const url = await newDatabaseOn(inject("mariaDbUrl"));
  const connection = await createConnection({ ...parseMysqlUrl(url).options, multipleStatements: true });
  const dump = gunzipSync(readFileSync(storedFile(schema, "dump.sql.gz"))).toString();
  try {
    // A whole dump can be larger than a packet may be.
    for (const part of dump.split(/^(?=INSERT INTO)/m)) await connection.query(part);
  } finally {
    await connection.end();
  }
  return url;
}

export async function expectWhole(home: string, schema: keyof typeof heads, db?: string): Promise<void> {
  const service = await JournalService.open({ home, db });
  const api = service.as(caller());
  const verify = (id: string) => api.verify(id, { scopes: verifyScopes });
  const found = async (query: object) => (await api.search(query)).matches.length;
  try {
    expect(await verify("closed-run")).toMatchObject({
      ok: true,
      entries: 6,
      head_hash: heads[schema].closed,
      head_sealed: true,
    });
    expect(await verify("open-run")).toMatchObject({ ok: true, entries: 1, head_hash: heads[schema].open });
    await expect(api.getHead("deleted-run")).rejects.toMatchObject({ code: "gone" });
    expect(String(await bytesOf(api.readArtifact("closed-run", 3, "test.log")))).toBe("all 12 tests passed\n");
    expect(String(await bytesOf(api.readArtifact("closed-run", 4, "summary")))).toHaveLength(70_011);
    const seals = (await api.listSeals("closed-run", 0, 9)).map((seal) => `${formatSeal(seal)}\n`);
    expect(await api.describeSeals("closed-run")).toMatchObject({ size_bytes: seals.join("").length });

    const queries = [
      { subject: ["tool:bash"] },
      { correlation_id: "call_1" },
      { parent_entry_id: "p1" },
      { meta: ["reviewed=yes"] },
    ];
    expect(await Promise.all(queries.map(found))).toEqual([3, 2, 1, 1]);
    const entries = ['{"type":"note","subjects":["tool:bash"]}'];
    const asItsWriter = service.as(caller({ writer: { type: "uid", id: "0" } }));
    expect(await asItsWriter.append("open-run", { entries, idempotencyKey: "first" })).toMatchObject({
      idempotent: true,
    });
    await append(api, "open-run", { type: "later" });
    expect(await verify("open-run")).toMatchObject({ ok: true, entries: 2 });
  } finally {
    await service.close();
  }
}
