import { describe, expect, test } from "vitest";
import { newJournal, parseLines, sharedMount } from "../namespace/mounted/mounts.js";
import { tokens } from "../support/secrets.js";
import { useServer } from "../support/server.js";
import { databases, journalWith } from "../support/store.js";

const mount = sharedMount();
const server = useServer();
let keys = 0;
const post = (path, body, to = server) =>
  to.fetch(path, { method: "POST", body, headers: { "idempotency-key": `k${++keys}` } });

async function httpRefusal(body, path?) {
  const response = await post(path ?? `/v1/journals/${await journalWith(server.client)}/entries`, body);
  return (await response.json()).error.message;
}

async function mountRefusal(input) {
  const journal = await newJournal(mount());
  await mount().sh(`cat >> ${journal.path()}`, { input });
  const refusals = await journal.refusals();
  expect(refusals).toHaveLength(1);
  return refusals[0].message;
}

async function commandRefusal(input, flags = "") {
  const env = { JOURNAL_SERVER: server.url, JOURNAL_TOKEN: server.token };
  const id = await journalWith(server.client);
  const { code, stderr } = await mount().sh(`journal append ${id} ${flags}`, { input, env });
  expect(code).toBe(1);
  return stderr;
}

describe.each(databases)("a status that is not valid, on %s", (kind) => {
  const own = useServer(kind);
  const stored = async (members) => {
    const path = `/v1/journals/${await journalWith(own.client)}/entries`;
    expect((await post(path, `{"type":"a",${members}}`, own)).status).toBe(200);
    return (await own.fetch(path)).text();
  };

  test.each(["404", "0", "2.0", "725653563933458432", "true", "false", '["ok"]', '{"code":1}', '"Not Found"', '"200"'])(
    "%s is kept in the summary, as it was written",
    async (value) =>
      expect(await stored(`"status":${value}`)).toContain(`"status":null,"subjects":[],"summary":{"status":${value}}`),
  );

  test("moves by the rule for other members, and is redacted", async () => {
    const long = "x".repeat(65);
    for (const [members, status, summary] of [
      [`"status":"${long}"`, null, { status: long }],
      ['"status":404,"summary":{"a":1},"b":2', null, { status: 404, a: 1, b: 2 }],
      ['"status":404,"summary":{"status":"ok"}', null, { status: 404, summary: { status: "ok" } }],
      ['"status":404,"summary":"text"', null, { status: 404, summary: "text" }],
      [`"status":"bad token ${tokens[0]}"`, null, { status: "bad token [REDACTED]" }],
      ['"status":" OK "', "ok", null],
      ['"status":""', null, null],
    ]) {
      const entry = JSON.parse(await stored(members));
      expect([entry.status, entry.summary]).toEqual([status, summary]);
    }
  });
});

test("a status of 404 does not stop a descriptor", async () => {
  const journal = await newJournal(mount());
  await journal.run(`for status in 200 404 '"ok"'; do echo '{"type":"a","status":'$status'}'; done >> "$E"`);
  expect(parseLines(await journal.text()).map(({ status }) => status)).toEqual([null, null, "ok"]);
});

describe("a refusal names the remedy that its interface has", () => {
  test("for a missing type", async () => {
    const input = '{"level":30,"msg":"hi"}\n';
    expect(await commandRefusal(input)).toMatch(/type is missing.* -t TYPE.*--ingest log/);
    expect(await mountRefusal(input)).toMatch(/^type is missing[^-]*ingest\/log$/);
    expect(await httpRefusal(input)).toBe('type is missing: add a member such as "type":"note"');
    for (const refusal of [commandRefusal, mountRefusal, httpRefusal])
      expect(await refusal('{"Type":"a"}')).toContain('rename "Type" to "type"');
  });

  test("for an array, or for text", async () => {
    expect(await commandRefusal('[{"type":"a"}]')).toContain("give --json-array");
    expect(await commandRefusal('{"type":"a"}', "--json-array")).toContain("leave out --json-array");
    expect(await commandRefusal("INFO started\n")).toContain("give --ingest log");
    expect(await mountRefusal('[{"type":"a"}]')).toContain("jq -c '.[]'");
    expect(await mountRefusal("INFO started\n")).toContain("ingest/log");
  });

  test.each(["1778486460", "1778486460.0"])("for the time %s", async (time) => {
    expect(await httpRefusal(`{"type":"a","occurred_at":${time}}`)).toMatch(/is a number.*RFC 3339 string/);
  });

  test.each([
    ["LE, with a mark", "\ufeff", false],
    ["LE", "", false],
    ["BE, with a mark", "\ufeff", true],
    ["BE", "", true],
  ])("for UTF-16 %s", async (_, mark, isBigEndian) => {
    const encoded = (text) => {
      const bytes = Buffer.from(`${mark}${text}\r\n`, "utf16le");
      return isBigEndian ? bytes.swap16() : bytes;
    };
    const remedy = /looks like UTF-16.*iconv/;
    expect(await commandRefusal(encoded('[{"type":"a"}]'), "--json-array")).toMatch(remedy);
    for (const text of ['{"type":"a"}', '{\r\n  "type": "é"\r\n}', '[{"type":"a"},{"type":"b"}]', '[{"type":"é"}]']) {
      expect(await mountRefusal(encoded(text))).toMatch(remedy);
      expect(await httpRefusal(encoded(text))).toMatch(remedy);
      expect(await httpRefusal(encoded(text), "/v1/journals")).toMatch(remedy);
    }
  });
});

test("cat --seq of an entry that is not there fails, and says where the journal ends", async () => {
  const journal = await newJournal(mount());
  await journal.run(`echo '{"type":"a"}' >> "$E"; journal ctl ${journal.id} close`);
  expect(await mount().sh(`journal cat ${journal.id} --seq 2`)).toMatchObject({ code: 0 });
  for (const flags of ["", "--follow", "--artifact a"]) {
    const stderr = expect.stringMatching(/entry 3/);
    expect(await mount().sh(`journal cat ${journal.id} --seq 3 ${flags}`)).toMatchObject({
      code: 1,
      stdout: "",
      stderr,
    });
  }
});
