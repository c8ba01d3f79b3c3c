import { gzipSync } from "node:zlib";
import { DOMParser } from "@xmldom/xmldom";
import { expect, test } from "vitest";
import { uploadAttachment } from "../../src/client/upload-attachment.js";
import { useServer } from "../support/server.js";
import { append, journalWith, linesOf, notes } from "../support/store.js";
import { davClient, line, lockInfo } from "./dav-client.js";

const server = useServer();
const dav = davClient(server);
const depth0 = { depth: "0" };

test("OPTIONS needs no token, and anything else asks for a password", async () => {
  for (const path of ["/", "/dav", "/dav/", "/dav/a/entries"])
    expect((await fetch(server.url + path, { method: "OPTIONS" })).headers.get("dav")).toBe("1, 2");
  const refused = await fetch(`${server.url}/dav/`, { method: "PROPFIND" });
  expect([refused.status, refused.headers.get("www-authenticate")]).toEqual([401, 'Basic realm="journalfs"']);
  const headers = { authorization: `Basic ${btoa(`anyone:${server.token}`)}` };
  expect((await server.fetch("/dav/help", { headers })).status).toBe(200);
  expect((await server.fetch("/v1/journals", { headers })).status).toBe(401);
});

test("MKCOL makes a journal, whose files are listed but for those that need a handle", async () => {
  const own = davClient(server, await server.newToken(undefined, "fresh"));
  const statuses = [];
  for (const path of ["demo/", "demo", "demo/ingest/", "demo/more", "no%20good"])
    statuses.push((await own.send("MKCOL", path)).status);
  expect(statuses).toEqual([201, 405, 405, 403, 422]);
  expect((await own.list("")).filter((name) => name !== "_system/")).toEqual(["", "err", "help", "demo/"]);
  const names = ["", "entries", "head", "ctl", "genesis", "seals", "artifacts/", "ingest/"];
  expect(await own.list("demo")).toEqual(names.map((name) => `demo/${name}`));
  for (const path of ["clone", "index", "_http", "demo/follow", "demo/nothing", "absent/entries"])
    for (const method of ["GET", "PROPFIND"]) expect((await own.send(method, path)).status).toBe(404);
  for (const path of ["clone", "index", "_http", "absent/entries"]) expect(await own.put(path, "{}\n")).toBe(404);
});

test("a long listing is whole, and one without a depth is refused", async () => {
  const own = davClient(server, await server.newToken(undefined, "many"));
  await Promise.all(Array.from({ length: 250 }, (_, n) => own.send("MKCOL", `j${n}`)));
  expect(new Set((await own.list("")).filter((name) => name.startsWith("j"))).size).toBe(250);
  const endless = await own.send("PROPFIND", "", undefined, { depth: "infinity" });
  expect([endless.status, endless.text]).toEqual([403, expect.stringContaining("propfind-finite-depth")]);
});

test("each file is as long as its listing and HEAD say, and is served in ranges", async () => {
  const id = await journalWith(server.store.api, ...notes(3000));
  await server.client.sealJournal(id);
  for (const name of ["entries", "head", "ctl", "genesis", "seals", "ingest/log"]) {
    const path = `${id}/${name}`;
    const text = await dav.read(path);
    expect((await dav.send("PROPFIND", path)).text).toContain(`<D:getcontentlength>${text.length}<`);
    expect((await dav.send("HEAD", path)).headers.get("content-length")).toBe(String(text.length));
    expect(await dav.send("GET", path, undefined, { range: "bytes=5-" })).toMatchObject({
      status: 206,
      text: text.slice(5),
    });
    expect((await dav.send("GET", path, undefined, { range: "bytes=99999999-" })).status).toBe(416);
  }
  expect(await dav.read(`${id}/entries`)).toBe(`${(await linesOf(server.store.api, id)).join("\n")}\n`);
});

test("a cached copy is current only until the next entry, and an uploaded one never", async () => {
  const path = `${await journalWith(server.store.api, line("a"))}/entries`;
  const read = await dav.send("GET", path);
  const statusWith = async (headers) => (await dav.send("GET", path, undefined, headers)).status;
  const tag = read.headers.get("etag");
  expect(await statusWith({ "if-none-match": tag })).toBe(304);
  const upload = await dav.send("PUT", path, read.text + line("b"));
  for (const old of [tag, upload.headers.get("etag")]) expect(await statusWith({ "if-none-match": old })).toBe(200);
  expect(await statusWith({ "if-range": tag, range: "bytes=5-" })).toBe(200);
});

test("a browser can neither run an artifact nor be sent here by another site", async () => {
  const id = await journalWith(server.store.api);
  const page = "<script>alert(1)</script>";
  const artifacts = [await uploadAttachment(server.client, "page.html", Buffer.from(page))];
  await append(server.client, id, { type: "note", artifacts });
  const [, path] = await dav.list(`${id}/artifacts/1`);
  const { text, headers } = await dav.send("GET", path);
  expect(text).toBe(page);
  expect(Object.fromEntries(headers)).toMatchObject({
    "content-type": "application/octet-stream",
    "x-content-type-options": "nosniff",
    "content-security-policy": "sandbox; default-src 'none'",
  });
  expect((await dav.send("GET", path, undefined, { "sec-fetch-site": "cross-site" })).status).toBe(403);
});

test("nothing can be created, removed or renamed, and Finder's own files stay out of err", async () => {
  const own = davClient(server, await server.newToken());
  const id = await journalWith(server.store.api, line("a"));
  for (const name of ["._entries", ".DS_Store"]) expect(await own.put(`${id}/${name}`, "x")).toBe(403);
  expect(await own.read("err")).toBe("");
  for (const name of ["head", "new.txt"]) expect(await own.put(`${id}/${name}`, "x")).toBe(403);
  for (const method of ["DELETE", "MOVE", "COPY"]) expect((await own.send(method, `${id}/entries`)).status).toBe(403);
  expect((await own.read("err")).match(/not_permitted/g)).toHaveLength(5);
  expect(await linesOf(server.store.api, id)).toHaveLength(1);
});

test("a lock keeps nobody out, and is refused where a write would be", async () => {
  const id = await journalWith(server.store.api);
  const path = `${id}/entries`;
  const locked = await dav.send("LOCK", path, lockInfo);
  const token = locked.headers.get("lock-token");
  const reply = new DOMParser().parseFromString(locked.text, "application/xml");
  expect(reply.getElementsByTagNameNS("DAV:", "owner")[0].textContent).toBe("a<b");
  expect((await dav.send("LOCK", path, undefined, { if: `(${token})` })).headers.get("lock-token")).toBe(token);
  expect(await davClient(server, await server.newToken()).put(path, line("a"))).toBe(204);
  expect((await dav.send("UNLOCK", path, undefined, { "lock-token": token })).status).toBe(204);
  expect((await dav.send("LOCK", `${id}/head`, lockInfo)).status).toBe(403);
  await server.client.closeJournal(id);
  expect((await dav.send("LOCK", path, lockInfo)).status).toBe(409);
});

test("PROPPATCH takes Windows' times and no other property", async () => {
  const path = `${await journalWith(server.store.api)}/entries`;
  const set = async (property: string) =>
    (
      await dav.send(
        "PROPPATCH",
        path,
        `<propertyupdate xmlns="DAV:"><set><prop>${property}</prop></set></propertyupdate>`,
      )
    ).text;
  expect(await set('<Win32LastModifiedTime xmlns="urn:schemas-microsoft-com:"/>')).toContain("200 OK");
  expect(await set('<colour xmlns="urn:x">red</colour>')).toContain("403 Forbidden");
});

test("a property's name comes back as text", async () => {
  const body = '<propfind xmlns="DAV:"><prop><resourcetype/><x xmlns="urn:&quot;&gt;&lt;a"/></prop></propfind>';
  const reply = new DOMParser().parseFromString((await dav.send("PROPFIND", "", body, depth0)).text, "application/xml");
  expect(reply.getElementsByTagNameNS('urn:"><a', "x")).toHaveLength(1);
  expect(reply.getElementsByTagNameNS("DAV:", "collection")).toHaveLength(1);
});

test.each(["PROPFIND", "PROPPATCH", "LOCK"])("%s refuses XML that is malformed or oversized", async (method) => {
  const path = `${await journalWith(server.store.api)}/entries`;
  const statusOf = async (body, headers = {}) => (await dav.send(method, path, body, headers)).status;
  const entities = '<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><propfind xmlns="DAV:">&c;</propfind>';
  const nested = "<a>".repeat(2000) + "</a>".repeat(2000);
  for (const body of ["<propfind", "text", "<a/>", "<x:a/>", entities, nested, Buffer.from([0x3c, 0xff])])
    expect(await statusOf(body)).toBe(400);
  const large = "<a>".repeat(1_000_000);
  expect(await statusOf(large)).toBe(413);
  expect(await statusOf(gzipSync(large), { "content-encoding": "gzip" })).toBe(413);
});

test("a malformed path is refused", async () => {
  for (const path of ["a%2Fentries", "%ff", "a/".repeat(600)]) expect((await dav.send("GET", path)).status).toBe(400);
});

test("a token's rate holds, and its denials are recorded", async () => {
  const rate = { requests: 2, periodMs: 3_600_000 };
  const own = davClient(server, await server.newToken({ permissions: ["journal:append"], rate }));
  const id = await journalWith(server.store.api);
  const statuses = [];
  for (const _ of [1, 2, 3]) statuses.push((await own.send("GET", `${id}/entries`)).status);
  expect(statuses).toEqual([403, 403, 429]);
  await expect.poll(() => dav.read("_system/entries"), { timeout: 20_000 }).toContain(id);
});
