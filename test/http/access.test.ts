import { beforeAll, describe, expect, test } from "vitest";
import { permissions } from "../../src/access/caller.js";
import { uploadAttachment } from "../../src/client/upload-attachment.js";
import { useServer } from "../support/server.js";
import { append } from "../support/store.js";

const server = useServer();
const feed = { body: '{"contract_version":2,"query":{"limit":1}}' };
const telemetry = { body: "{}", headers: { "content-type": "application/json" } };
const entry = { body: '{"type":"a"}', headers: { "idempotency-key": "k" } };

/** Each route, the permissions of which any one opens it, and a request that then succeeds. */
const routes: [route: string, sufficient: string[], init?: RequestInit][] = [
  ["POST /v1/journals", ["create"]],
  ["GET /v1/journals", ["find"]],
  ["GET /v1/journal-entries", ["find"]],
  ["GET /v1/runs", ["find"]],
  ["GET /v1/writer", ["append"]],
  ["GET /v1/grep", ["read"]],
  ["GET /v1/attesters", ["read", "verify"]],
  ["GET /v1/checkpoint", ["read", "verify"]],
  ["POST /v1/traces", ["append"], telemetry],
  ["POST /v1/logs", ["append"], telemetry],
  ["GET /metrics", ["admin"]],
  ["GET /v1/journals/{id}", ["read"]],
  ["GET /v1/journals/{id}/head", ["read", "append"]],
  ["POST /v1/journals/{id}/entries", ["append"], entry],
  ["GET /v1/journals/{id}/entries", ["read"]],
  ["POST /v1/journals/{id}/labels", ["create"]],
  ["POST /v1/journals/{id}/close", ["seal"]],
  ["POST /v1/journal-artifacts", ["append", "artifact:write"]],
  ["PUT /v1/journal-artifacts/{hash}", ["append", "artifact:write"]],
  ["GET /v1/journals/{id}/artifacts", ["read"]],
  ["GET /v1/journals/{id}/entries/{seq}/artifacts/{name}", ["read"]],
  ["POST /v1/journals/{id}/seal", ["seal"]],
  ["GET /v1/journals/{id}/seals", ["read"]],
  ["GET /v1/journals/{id}/seals/summary", ["read"]],
  ["GET /v1/journals/{id}/proof", ["read"]],
  ["GET /v1/journals/{id}/export", ["read"]],
  ["POST /v1/journals/{id}/changes", ["read"], feed],
  ["POST /v1/journals/{id}/changes/audit", ["verify"], feed],
  ["POST /v1/journals/{id}/changes/activate", ["read+append"], feed],
  ["GET /v1/journals/{id}/verify", ["verify"]],
];

async function newJournal(): Promise<string> {
  const { journal_id: id } = await server.client.createJournal({ meta: { hidden: "label" } });
  await append(server.client, id, {
    type: "a",
    subjects: ["tool:sh", "file:hidden"],
    note: "hidden",
    artifacts: [await uploadAttachment(server.client, "1", Buffer.alloc(0))],
  });
  await server.client.sealJournal(id);
  return id;
}

test("the table has every route but the two that are open", async () => {
  const { paths } = await (await fetch(`${server.url}/openapi.json`)).json();
  const listed = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  expect(listed.sort()).toEqual([...routes.map(([route]) => route), "GET /healthz", "GET /openapi.json"].sort());
  expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
});

describe.each(routes)("%s", (route, sufficient, init = {}) => {
  let id: string;
  beforeAll(async () => {
    id = await newJournal();
  });
  async function call(token: string, journalId = id) {
    const [method, path] = route
      .replace("{id}", journalId)
      .replace("/proof", "/proof?seq=1")
      .replace("/grep", "/grep?pattern=hidden")
      .replace(/\{(seq|name)\}/g, "1")
      .replace("{hash}", `sha256:${emptyHash}`)
      .split(" ");
    const response = await server.fetch(path, {
      ...init,
      method,
      headers: { ...init.headers, authorization: token && `Bearer ${token}` },
    });
    return {
      status: response.status,
      text: (await response.text()).replace(/req_\w+/, "").replaceAll(journalId, "ID"),
    };
  }

  test("refuses no token, and a revoked or expired one", async () => {
    const { admin } = server.store;
    const revoked = await admin.createToken({ permissions: ["journal:admin"] });
    const expired = await admin.createToken({ permissions: ["journal:admin"], ttlMs: 0 });
    await admin.revokeToken(revoked.id);
    for (const token of ["", revoked.secret, expired.secret]) expect((await call(token)).status).toBe(401);
  });

  test("needs its permission, and no other", async () => {
    const others = permissions.filter(
      (name) => !["admin", ...sufficient.flatMap((set) => set.split("+"))].includes(name.slice(8)),
    );
    expect((await call(await server.newToken({ permissions: others }))).status).toBe(403);
    for (const set of sufficient) {
      const needed = set.split("+").map((name) => `journal:${name}`);
      expect((await call(await server.newToken({ permissions: needed }), await newJournal())).status).toBe(200);
      for (const name of needed.length > 1 ? needed : [])
        expect((await call(await server.newToken({ permissions: [name] }))).status).toBe(403);
    }
  });

  test("shows nothing of the journal to another tenant, or to a token for another journal", async () => {
    const admin = { permissions: ["journal:admin"] };
    for (const token of [
      await server.newToken(admin, "other"),
      await server.newToken({ ...admin, journalIds: ["else"] }),
    ]) {
      const answer = await call(token);
      if (route.includes("{id}")) expect(answer).toEqual({ ...(await call(token, "absent")), status: 404 });
      else expect(answer.text).not.toMatch(/"ID"/);
    }
  });
});

const emptyHash = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

test("find without read shows no summary, no other subject and no label", async () => {
  const headers = { authorization: `Bearer ${await server.newToken({ permissions: ["journal:find"] })}` };
  for (const query of ["", "subject=tool:sh"]) {
    const text = await (await server.fetch(`/v1/journal-entries?${query}`, { headers })).text();
    expect([text.includes("journal_id"), text.includes("hidden")]).toEqual([true, false]);
  }
  expect((await server.fetch("/v1/journal-entries?include=entry", { headers })).status).toBe(403);
});
