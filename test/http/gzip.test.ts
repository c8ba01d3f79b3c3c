import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { waitUntil } from "../support/mount.js";
import { useServer } from "../support/server.js";
import { journalWith } from "../support/store.js";

const MiB = 1024 * 1024;
const server = useServer();
let keys = 0;
const headersFor = (encoding = "gzip") => ({ "content-encoding": encoding, "idempotency-key": `k${++keys}` });
async function send(path, body, encoding?, method = "POST") {
  const response = await server.fetch(path, { method, body, headers: headersFor(encoding), duplex: "half" });
  return { status: response.status, headers: response.headers, ...(await response.json()) };
}
const hashOf = (bytes) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
const lines = '{"type":"a","n":1.0}\n{"type":"b"}\n';
const packed = gzipSync(lines);

describe("a gzip body", () => {
  test.each([
    ["lines", packed, "gzip"],
    ["an array", gzipSync('[{"type":"a","n":1.0},{"type":"b"}]'), "GZIP"],
    ["two members", Buffer.concat([gzipSync(lines.slice(0, 7)), gzipSync(lines.slice(7))]), "x-gzip"],
    ["no length", new Blob([packed]).stream(), "identity, gzip"],
    ["identity", lines, "identity"],
  ])("is appended: %s", async (_, body, encoding) => {
    const id = await journalWith(server.client);
    expect(await send(`/v1/journals/${id}/entries`, body, encoding)).toMatchObject({ status: 200, count: 2 });
    expect(await (await server.fetch(`/v1/journals/${id}/entries`)).text()).toContain('"summary":{"n":1.0}');
  });

  test("is taken by every other route that has a body", async () => {
    const feed = '{"contract_version":2,"query":{"after":null,"through":null,"limit":1}}';
    for (const [path, body] of [
      ["", '{"journal_id":"packed"}'],
      ["/packed/labels", '{"add":[{"key":"a","value":"b"}]}'],
      ["/packed/changes", feed],
      ["/packed/changes/audit", feed],
      ["/packed/changes/activate", '{"contract_version":2}'],
      ["/packed/seal", ""],
    ])
      expect(await send(`/v1/journals${path}`, gzipSync(body)), path).toMatchObject({ status: 200 });
    expect(await send("/v1/journals/packed/close", "")).toMatchObject({ status: 200, closed: true });

    const bytes = randomBytes(3 * MiB);
    const stored = { status: 200, artifact_hash: hashOf(bytes), size_bytes: bytes.length };
    expect(await send(`/v1/journal-artifacts/${hashOf(bytes)}`, gzipSync(bytes), "gzip", "PUT")).toMatchObject(stored);
    const redacted = await send("/v1/journal-artifacts", gzipSync("DB_PASSWORD=hunter2hunter2\n"));
    expect(redacted).toMatchObject({ status: 200, redacted: true });
  });

  const flipped = Buffer.from(packed);
  flipped[flipped.length - 6] ^= 1;
  test.each([
    ["cut short", packed.subarray(0, -4)],
    ["of a wrong checksum", flipped],
    ["not gzip", Buffer.from(lines)],
    ["followed by text", Buffer.concat([packed, Buffer.from("more")])],
    ["followed by a zero and more", Buffer.concat([packed, Buffer.alloc(1), packed])],
  ])("that is %s gets a 400, and stores nothing", async (_, body) => {
    const id = await journalWith(server.client);
    for (const path of [`/v1/journals/${id}/entries`, "/v1/journals", "/v1/journal-artifacts"]) {
      const error = { code: "bad_request", message: expect.stringContaining("not valid gzip") };
      expect(await send(path, body), path).toMatchObject({ status: 400, error });
    }
    expect(await server.client.getHead(id)).toMatchObject({ seq: 0 });
  });

  test("is held to each route's limit once unpacked", async () => {
    const id = await journalWith(server.client);
    const spaces = gzipSync(Buffer.alloc(8 * MiB, " "));
    const bomb = (members) => Buffer.concat(Array(members).fill(spaces));
    for (const [path, body, limit] of [
      [`/v1/journals/${id}/entries`, bomb(1000), `${32 * MiB + 1024} bytes`],
      [`/v1/journals/${id}/entries`, gzipSync('{"type":"a"}\n'.repeat(501)), "500 entries"],
      ["/v1/journal-artifacts", bomb(1000), "250 times its size"],
      ["/v1/journals", bomb(100), `${MiB} bytes`],
      [`/v1/journals/${id}/changes`, bomb(1), "65536 bytes"],
      [`/v1/journals/${id}/changes`, new Blob(Array(10_000).fill(gzipSync(""))).stream(), "65536 bytes"],
    ])
      expect(await send(path, body)).toMatchObject({ status: 413, error: { message: expect.stringContaining(limit) } });
    expect(await server.client.getHead(id)).toMatchObject({ seq: 0 });
  });

  test("counts against the budget by what it has unpacked to, until its client leaves", async () => {
    const path = `/v1/journals/${await journalWith(server.client)}/entries`;
    const many = await Promise.all(Array.from({ length: 20 }, () => send(path, new Blob([packed]).stream())));
    expect(many.map(({ status }) => status)).toEqual(Array(20).fill(200));

    const large = gzipSync(Buffer.alloc(30 * MiB, " "));
    const held = Array.from({ length: 5 }, () => {
      const headers = { ...headersFor(), authorization: `Bearer ${server.token}` };
      const upload = request(server.url + path, { method: "POST", headers }).on("error", () => {});
      upload.write(large);
      onTestFinished(() => void upload.destroy());
      return upload;
    });
    const [refusal] = await Promise.any(held.map((upload) => once(upload, "response")));
    expect(refusal.statusCode).toBe(429);
    for (const upload of held) upload.destroy();
    await waitUntil(async () => (await send(path, Buffer.concat([large, packed]))).status === 200);
  });
});

test.each(["br", "deflate", "gzip, gzip"])("a body in %s gets a 415 that names gzip", async (encoding) => {
  for (const path of ["/v1/journals/any/entries", "/v1/journals", "/v1/journal-artifacts"]) {
    const { status, headers, error } = await send(path, lines, encoding);
    expect([status, headers.get("accept-encoding"), error.code]).toEqual([415, "gzip", "bad_request"]);
  }
});
