import { describe, expect, test } from "vitest";
import { permissions } from "../../src/access/caller.js";
import { uploadAttachment } from "../../src/client/upload-attachment.js";
import { useServer } from "../support/server.js";
import { append, journalWith } from "../support/store.js";
import { davClient, line, lockInfo } from "./dav-client.js";

const server = useServer();
const times = '<propertyupdate xmlns="DAV:"><set><prop><getlastmodified/></prop></set></propertyupdate>';

/** Each request, the permissions of which any one opens it, and its body. These are not in `/openapi.json`. */
const requests: [request: string, sufficient: string[], body?: string][] = [
  ["MKCOL {id}-new", ["create"]],
  ["PROPFIND {id}/", ["read", "append"]],
  ["PROPFIND {id}/artifacts/1/", ["read"]],
  ["PROPPATCH {id}/entries", ["read", "append"], times],
  ["GET {id}/entries", ["read"]],
  ["HEAD {id}/entries", ["read"]],
  ["GET {id}/head", ["read", "append"]],
  ["GET {id}/genesis", ["read"]],
  ["GET {id}/seals", ["read"]],
  ["GET {id}/ctl", ["read"]],
  ["GET {id}/artifacts/1/file", ["read"]],
  ["GET {id}/ingest/log", ["read", "append"]],
  ["LOCK {id}/entries", ["read+append"], lockInfo],
  ["LOCK {id}/ingest/log", ["append"], lockInfo],
  ["PUT {id}/entries", ["read+append"], `{stored}${line("new")}`],
  ["PUT {id}/ingest/log", ["append"], "text\n"],
  ["PUT {id}/ctl", ["create"], "label a=b\n"],
  ["PUT {id}/ctl", ["seal"], "close\n"],
];

async function newJournal() {
  const id = await journalWith(server.store.api);
  const artifacts = [await uploadAttachment(server.client, "file", Buffer.from("x"))];
  await append(server.client, id, { type: "a", artifacts });
  return id;
}

describe.each(requests)("%s with %j", (request, sufficient, body) => {
  async function call(token: string, id: string) {
    const [method, path] = request.replace("{id}", id).split(" ");
    const stored = await davClient(server).read(`${id}/entries`);
    const reply = await davClient(server, token).send(method, path, body?.replace("{stored}", stored), { depth: "1" });
    return { status: reply.status, text: reply.text.replace(/req_\w+/, "").replaceAll(id, "ID") };
  }

  test("refuses no token, and a revoked one", async () => {
    const revoked = await server.store.admin.createToken({ permissions: ["journal:admin"] });
    await server.store.admin.revokeToken(revoked.id);
    for (const token of ["", revoked.secret]) expect((await call(token, "any")).status).toBe(401);
  });

  test("needs its permission, and no other", async () => {
    const sets = sufficient.map((set) => set.split("+").map((name) => `journal:${name}`));
    const statusWith = async (held) =>
      (await call(await server.newToken({ permissions: held }), await newJournal())).status;
    for (const needed of sets) {
      expect(await statusWith(needed)).toBeLessThan(300);
      for (const missing of needed) {
        const lacking = ["journal:admin", missing, ...sets.filter((set) => set !== needed).flat()];
        expect(await statusWith(permissions.filter((name) => !lacking.includes(name)))).toBe(403);
      }
    }
  });

  if (request.startsWith("MKCOL")) return;
  test("shows nothing of the journal to another tenant, or to a token for another journal", async () => {
    const id = await newJournal();
    const admin = { permissions: ["journal:admin"] };
    for (const token of [
      await server.newToken(admin, "other"),
      await server.newToken({ ...admin, journalIds: ["else"] }),
    ])
      expect(await call(token, id)).toEqual({ ...(await call(token, "absent")), status: 404 });
  });
});

test("the top folder lists only the journals that a token may find, or is for", async () => {
  const id = await newJournal();
  const sees = async (grant, tenant?) =>
    (await davClient(server, await server.newToken(grant, tenant)).list("")).includes(`${id}/`);
  expect(await sees({ permissions: ["journal:find"] })).toBe(true);
  expect(await sees({ permissions: ["journal:append"], journalIds: [id] })).toBe(true);
  expect(await sees({ permissions: ["journal:read"] })).toBe(false);
  expect(await sees({ permissions: ["journal:admin"], journalIds: ["else"] })).toBe(false);
  expect(await sees({ permissions: ["journal:admin"] }, "other")).toBe(false);
});

test("without read, a right guess at the stored lines gets the same answer as a wrong one", async () => {
  const path = `${await newJournal()}/entries`;
  const guesser = davClient(server, await server.newToken({ permissions: ["journal:append"] }));
  for (const guess of [await davClient(server).read(path), "wrong\n"]) expect(await guesser.put(path, guess)).toBe(403);
});
