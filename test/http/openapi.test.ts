import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { useServer } from "../support/server.js";

const server = useServer("SQLite");

test("each route's real reply has exactly the members that /openapi.json gives it", async () => {
  // Closed here, so that a member that the document lacks is a failure.
  const closing = (_key, schema) => (schema?.properties ? { additionalProperties: false, ...schema } : schema);
  const { paths } = JSON.parse(await (await fetch(`${server.url}/openapi.json`)).text(), closing);
  const ajv = new Ajv2020({ validateFormats: false });
  const untried = new Set(
    Object.entries(paths).flatMap(([path, ways]) => Object.keys(ways).map((way) => `${way} ${path}`)),
  );

  async function call(route, body?, query = "", values = {}) {
    const [method, path] = route.split(" ");
    const url = path.replace(/{(\w+)}/g, (_, name) => ({ id: "a", seq: 1, name: "log", ...values })[name]);
    const text = typeof body === "object" ? JSON.stringify(body) : body;
    const headers = { "idempotency-key": "k", ...(typeof body === "object" && { "content-type": "application/json" }) };
    const response = await server.fetch(url + query, { method, body: text, headers });
    const { responses } = paths[path][method];
    const [[mediaType, { schema }]] = Object.entries((responses[response.status] ?? responses.default).content);
    expect(response.headers.get("content-type")).toContain(mediaType);
    const reply = await response.text();
    const lines = mediaType.endsWith("json") ? reply.trimEnd().split("\n") : [JSON.stringify(reply)];
    const documents = lines.map((line) => JSON.parse(line));
    for (const document of documents) expect(ajv.validate(schema, document) || ajv.errors, route).toBe(true);
    expect(ajv.validate(schema, 7), `${route} takes anything`).toBe(false);
    if (response.ok) untried.delete(route);
    return documents[0];
  }

  const journal = "/v1/journals/{id}";
  const feed = { contract_version: 2, query: { limit: 5, include: "entry" } };
  await call("post /v1/journals", { journal_id: "a", meta: { k: "v" }, retention: { delete_after: "1d" } });
  const { artifact_hash: hash } = await call("post /v1/journal-artifacts", "hi");
  await call("put /v1/journal-artifacts/{hash}", "hi", "", { hash });
  await call(`post ${journal}/entries`, { type: "a", n: 1, artifacts: [{ name: "log", hash, size_bytes: 2 }] });
  await call(`post ${journal}/labels`, { add: [{ key: "a", value: "b" }] });
  for (const rest of ["seal", "close"]) await call(`post ${journal}/${rest}`);
  for (const rest of ["", "/audit", "/activate"]) await call(`post ${journal}/changes${rest}`, feed);
  for (const rest of ["", "/head", "/entries", "/seals", "/seals/summary", "/export", "/verify", "/artifacts"])
    await call(`get ${journal}${rest}`);
  await call("get /v1/writer");
  await call(`get ${journal}/entries/{seq}/artifacts/{name}`);
  await call(`get ${journal}/proof`, undefined, "?seq=1");
  for (const signal of ["traces", "logs"]) await call(`post /v1/${signal}`, {});
  await call("get /v1/checkpoint");
  await call("get /v1/attesters");
  await call("get /v1/journal-entries", undefined, "?type=a&include=entry");
  expect((await call("get /v1/grep", undefined, "?pattern=hi&type=a")).matches).toHaveLength(1);
  for (const path of ["/v1/journal-entries", "/v1/journals", "/v1/runs", "/metrics", "/healthz"])
    await call(`get ${path}`);
  expect(await call(`get ${journal}`, undefined, "", { id: "absent" })).toMatchObject({ error: { code: "not_found" } });
  expect([...untried]).toEqual(["get /openapi.json"]);
});

test.each([
  ['{"titel":"x"}', 'the body cannot have "titel"; it takes journal_id, kind, title'],
  ['{"meta":{"n":1}}', '"meta.n" must be a string'],
  ['{"meta":1.0}', '"meta" must be an object'],
  ['{"labels":[{"key":"a"}]}', '"labels.0.value" is missing'],
  ['{"retention":{"keep":"1d"}}', '"retention" cannot have "keep"'],
  ["[]", "the body must be an object"],
])("the create request %s is refused with its cause", async (body, cause) => {
  const response = await server.fetch("/v1/journals", { method: "POST", body });
  expect([response.status, (await response.json()).error.message]).toEqual([400, expect.stringContaining(cause)]);
});
