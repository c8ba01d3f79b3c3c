import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { pino } from "pino";
import { describe, expect, test, vi } from "vitest";
import { JournalError } from "../../src/core/errors.js";
import { addDavRoutes } from "../../src/dav/dav-routes.js";
import { createHttpServer } from "../../src/http/http-server.js";
import { AppendEngine } from "../../src/service/append/append-engine.js";
import { useServer } from "../support/server.js";
import { append, databases, entriesOf, journalWith } from "../support/store.js";
import { davClient, line, textsIn } from "./dav-client.js";

describe.each(databases)("PUT on %s", (database) => {
  const server = useServer(database);
  const dav = davClient(server);
  async function journal(...texts: string[]) {
    const id = await journalWith(server.store.api, ...texts.map(line));
    const path = `${id}/entries`;
    return { id, path, stored: await dav.read(path), texts: () => textsIn(server, id) };
  }

  test("stores each line once, whether clients repeat, cache or fetch anew, and whoever writes in between", async () => {
    const tokens = [server.token, await server.newToken()];
    const step = fc.record({
      client: fc.nat(1),
      act: fc.constantFrom("append", "append", "fetch", "repeat", "rival"),
      texts: fc.array(fc.constantFrom("a", "b"), { minLength: 1, maxLength: 3 }),
    });
    const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 16 }), async (steps) => {
      const { id, path, stored, texts: storedTexts } = await journal("first");
      const expected = ["first"];
      const copies = [stored, stored];
      const uploads: string[][] = [[], []];
      for (const { client, act, texts } of steps) {
        const own = davClient(server, tokens[client]);
        if (act === "fetch") copies[client] = await own.read(path);
        if (act === "rival") await append(server.store.api, id, ...texts.map(line));
        if (act === "append") {
          copies[client] += texts.map(line).join("");
          uploads[client].push(copies[client]);
          expect(await own.put(path, copies[client])).toBe(204);
        }
        if (act === "repeat") for (const body of uploads[client]) expect(await own.put(path, body)).toBe(204);
        if (act === "append" || act === "rival") expected.push(...texts);
      }
      expect(await storedTexts()).toEqual(expected);
    });
    await fc.assert(property, { seed: 20, numRuns: 10 });
  });

  test("uploads that overlap and race through two servers store each line once", async () => {
    const service = await server.store.openAnother();
    const authenticate = (secret) => service.authenticate(secret);
    const second = await createHttpServer({ log: pino({ level: "silent" }), authenticate, addPages: addDavRoutes });
    const urls = [server.url, await second.listen("127.0.0.1", 0)];
    const { path, stored, texts } = await journal();
    const numbers = Array.from({ length: 1200 }, (_, n) => n);
    const headers = { authorization: `Bearer ${server.token}` };
    const replies = [3, 1200, 1, 700, 2, 1200, 501, 499].map((count, n) => {
      const body = stored + numbers.slice(0, count).map(line).join("");
      return fetch(`${urls[n % 2]}/dav/${path}`, { method: "PUT", body, headers });
    });
    const statuses = (await Promise.all(replies)).map((reply) => reply.status);
    await second.close();
    expect(statuses).toEqual(Array(8).fill(204));
    expect(await texts()).toEqual(numbers);
  });

  test("two clients with one token each get their lines stored", async () => {
    const { path, stored, texts } = await journal("a");
    for (const text of ["b", "c"]) expect(await dav.put(path, stored + line(text))).toBe(204);
    expect(await texts()).toEqual(["a", "b", "c"]);
  });

  test.each(["entries", "ingest/log"])(
    "two copies of %s that get the same text are told apart by their tags",
    async (name) => {
      const { id } = await journal("first");
      const path = `${id}/${name}`;
      async function fetchCopy() {
        let { text, headers } = await dav.send("GET", path);
        const upload = (added = "", hasTag = true) => {
          text += added;
          return dav.send("PUT", path, text, hasTag ? { "if-match": headers.get("etag") } : {});
        };
        const append = async (added) => ({ headers } = await upload(added));
        return { upload, append };
      }
      const [early, ...racing] = await Promise.all([1, 2, 3, 4, 5].map(fetchCopy));
      const count = async () => (await dav.read(`${id}/entries`)).match(/same/g).length;
      await early.append(line("same"));
      await Promise.all(racing.flatMap((copy) => [copy.upload(line("same")), copy.upload()]));
      expect(await count()).toBe(5);
      await Promise.all([early, ...racing].map((copy) => copy.append(line("same"))));
      expect(await count()).toBe(10);
      await early.upload(line("same"), false);
      expect(await count()).toBe(11);

      const allAtOnce = await Promise.all([1, 2, 3].map(fetchCopy));
      await Promise.all(allAtOnce.flatMap((copy, n) => [copy.upload(line("same").repeat(n + 1)), copy.upload()]));
      expect(await count()).toBe(17);
    },
  );

  test("refuses any change to stored lines, and stores nothing of that upload", async () => {
    const { path, stored, texts } = await journal("a", "b", "c");
    const [a, b, c] = stored.split(/(?<=\n)/);
    const changed = [
      a + b.replace('"b"', '"x"') + c,
      a + b + c.replace('"c"', '"x"'),
      a + b + c.replace(/,"entry_hash":"[^"]*"/, ""),
      a + c,
      b + c,
      b + a + c,
      stored + c,
      a + line("x") + b + c,
      stored.replaceAll("\n", "\r\n"),
      `\ufeff${stored}`,
      "",
    ];
    for (const body of changed) expect(await dav.put(path, body + line("new"))).toBe(409);
    for (const body of ["", a, a + b, stored.slice(0, -1)]) expect(await dav.put(path, body)).toBe(409);
    expect(await dav.put(path, stored.slice(0, -40))).toBe(400);
    expect(await dav.put(path, stored)).toBe(204);
    expect(await texts()).toEqual(["a", "b", "c"]);
  });

  test("If-Match tells an old copy from one that was cut", async () => {
    const { id, path, texts } = await journal();
    const tagNow = async () => ({ "if-match": (await dav.send("HEAD", path)).headers.get("etag") });
    const whenEmpty = await tagNow();
    await append(server.store.api, id, line("a"), line("b"));
    const [a] = (await dav.read(path)).split(/(?<=\n)/);
    expect(await dav.put(path, a + line("cut"), await tagNow())).toBe(409);
    expect(await dav.put(path, line("old"), whenEmpty)).toBe(204);
    expect(await dav.put(path, line("unseen"), { "if-none-match": "*" })).toBe(204);
    expect(await texts()).toEqual(["a", "b", "old", "unseen"]);
  });

  test("a bad record refuses the whole upload, and err names its line to that token alone", async () => {
    const { path, stored, texts } = await journal("a");
    const good = line("b").repeat(600);
    expect(await dav.put(path, `${stored + good}{"status":"ok"}\n${line("c")}`)).toBe(422);
    expect(JSON.parse((await dav.read("err")).trim().split("\n").at(-1))).toMatchObject({
      path: `/${path}`,
      line: 602,
    });
    expect(await davClient(server, await server.newToken()).read("err")).toBe("");
    for (const bad of ["oops\n", '{"type":"a"', '{"type":}\n'])
      expect(await dav.put(path, stored + good + bad)).toBe(400);
    expect(await texts()).toEqual(["a"]);
  });

  test("a body that is damaged, partial or too large stores nothing", async () => {
    const { id, path, stored, texts } = await journal("a");
    const body = stored + line("b");
    const gzip = { "content-encoding": "gzip" };
    for (const target of [path, `${id}/ingest/log`, `${id}/ctl`]) {
      expect(await dav.put(target, gzipSync(body).subarray(0, -4), gzip)).toBe(400);
      expect(await dav.put(target, body, { "x-expected-entity-length": "99999" })).toBe(400);
      expect(await dav.put(target, body, { "content-range": "bytes 0-9/10" })).toBe(400);
      expect(await dav.put(target, gzipSync(Buffer.alloc(34 << 20, line("b")), { level: 1 }), gzip)).toBe(413);
    }
    expect(await texts()).toEqual(["a"]);
    expect(await dav.put(path, gzipSync(body), gzip)).toBe(204);
    expect(await texts()).toEqual(["a", "b"]);
  });

  test("finds the end of megabytes of stored lines, and takes a large record", async () => {
    const { id, path, stored } = await journal(...Array(50).fill("word ".repeat(10_000)));
    expect(await dav.put(path, stored.replace('"seq":50', '"seq":51') + line("b"))).toBe(409);
    const body = stored + line("word ".repeat(300_000)) + line("b");
    for (const _ of [1, 2]) expect(await dav.put(path, body)).toBe(204);
    expect((await server.store.api.getHead(id)).seq).toBe(52);
  });

  test("redacts, keeps to the token's quota, and refuses a closed journal all but a repeat", async () => {
    const { id, path, stored } = await journal("a");
    const body = `${stored}{"type":"note","password":"hunter2-hunter2"}\n`;
    const poor = davClient(server, await server.newToken({ permissions: ["journal:admin"], quotaBytes: 10 }));
    expect(await poor.put(path, body)).toBe(507);
    expect(await dav.put(path, body)).toBe(204);
    await server.store.api.closeJournal(id);
    expect([await dav.put(path, body), await dav.put(path, body + line("late"))]).toEqual([204, 409]);
    expect(await dav.read(path)).not.toContain("hunter2");
  });

  test("ingest takes each appended line once, and the same text again after a new read", async () => {
    const { id } = await journal();
    const path = `${id}/ingest/log`;
    const copy = await dav.read(path);
    for (const added of ["", "tick\n", "tick\n", "tick\ntock\n"]) expect(await dav.put(path, copy + added)).toBe(204);
    expect(await dav.put(path, `${await dav.read(path)}tick\n`)).toBe(204);
    expect(await dav.read(`${id}/entries`).then((text) => text.match(/t[io]ck/g))).toEqual(["tick", "tock", "tick"]);
  });

  test("ingest takes a file that has grown from where it ended, and any other file whole", async () => {
    const { id } = await journal();
    for (const body of ["v1\nv2\n", "v1\nv2\n", "v1\nv2\nv3\n", "v1\nv4\n"])
      expect(await dav.put(`${id}/ingest/log`, body)).toBe(204);
    expect((await dav.read(`${id}/entries`)).match(/(?<=")v\d(?=")/g)).toEqual(["v1", "v2", "v3", "v1", "v4"]);
  });

  const logOf = (count: number) => Array.from({ length: count }, (_, n) => `v${n}\n`).join("");
  const logged = async (id: string) =>
    (await dav.read(`${id}/entries`))
      .match(/(?<=")v\d+(?=")/g)
      .map((text) => `${text}\n`)
      .join("");

  test("ingest takes two files whole, however many lines they share", async () => {
    const { id } = await journal();
    const [passed, failed] = [`${logOf(1100)}v1\n\n`, `${logOf(1100)}v0\n`];
    for (const body of [passed, failed, passed, failed]) expect(await dav.put(`${id}/ingest/log`, body)).toBe(204);
    expect(await logged(id)).toBe(passed.slice(0, -1) + failed);
  });

  test.each([1300, 1900])(
    "a file whose upload failed half-way goes on from there, with %i lines by then",
    async (lines) => {
      const { id } = await journal();
      const path = `${id}/ingest/log`;
      expect(await dav.put(path, logOf(100))).toBe(204);
      const { append: store } = AppendEngine.prototype;
      const failing = vi.spyOn(AppendEngine.prototype, "append");
      const isDown = async () => Promise.reject(new JournalError("unavailable", "down"));
      failing.mockImplementationOnce(store).mockImplementationOnce(isDown);
      expect(await dav.put(path, logOf(1300)).finally(() => failing.mockRestore())).toBe(503);
      expect((await server.store.api.getHead(id)).seq).toBe(500);
      for (const count of [lines, lines, 2000]) expect(await dav.put(path, logOf(count))).toBe(204);
      expect(await logged(id)).toBe(logOf(2000));
    },
  );

  test.each(["log", "claude-stream"])("ingest/%s goes on after an upload that ended in mid-line", async (format) => {
    for (const appends of [false, true]) {
      const { id } = await journal();
      const path = `${id}/ingest/${format}`;
      const start = appends ? await dav.read(path) : "";
      const whole = "v1\nv2\r\nv345\nv6\n";
      for (const length of [5, 6, 9, 9, 12, 15, 9])
        expect(await dav.put(path, start + whole.slice(0, length))).toBe(204);
      expect((await dav.read(`${id}/entries`)).match(/(?<=")v\d+/g)).toEqual(["v1", "v2", "v3", "v345", "v6"]);
    }
  });

  test("a large record is checked as a small one is, before anything is stored", async () => {
    const { id, path, stored, texts } = await journal("a");
    const large = (members: string) => `{"pad":"${"word ".repeat(220_000)}",${members}}\n`;
    const refusals = {
      '"text":"untyped"': 422,
      '"type":': 400,
      '"type":"note","source":"server_observed"': 403,
      '"type":"note","entry_id":"a","entry_hash":"b"': 409,
    };
    const writer = davClient(server, await server.newToken({ permissions: ["journal:append", "journal:read"] }));
    for (const [members, status] of Object.entries(refusals)) {
      const reply = await writer.send("PUT", path, stored + line("b").repeat(600) + large(members));
      expect([reply.status, reply.text]).toEqual([status, expect.stringContaining("line 602:")]);
    }
    expect(await texts()).toEqual(["a"]);
    expect(await writer.put(path, stored + large('"type":"note","saw":{"entry_id":"a","entry_hash":"b"}'))).toBe(204);
    expect((await server.store.api.getHead(id)).seq).toBe(2);
  });

  test("ctl seals what comes before its last seal, and runs nothing if one command is forbidden", async () => {
    for (const body of ["seal\nlabel a=1\nseal\n", "label a=1\nseal\nlabel a=1\n"]) {
      const { id } = await journal();
      const labeller = davClient(server, await server.newToken({ permissions: ["journal:create"] }));
      expect(await labeller.put(`${id}/ctl`, body.replace("a=1", "b=2"))).toBe(403);
      expect(await dav.put(`${id}/ctl`, body)).toBe(204);
      expect(await server.store.api.getHead(id)).toMatchObject({ seq: 1, head_sealed: true });
    }
  });

  test("ingest maps an agent's events, of which one may give several entries", async () => {
    const { id } = await journal();
    const use = (id: string) => ({ type: "tool_use", id, name: "Bash", input: { command: "ls" } });
    const calls = { type: "assistant", message: { role: "assistant", content: [use("t1"), use("t2")] } };
    const result = { type: "user", message: { content: [{ type: "tool_result", tool_use_id: "t2", content: "x" }] } };
    const path = `${id}/ingest/claude-stream`;
    const first = `${(await dav.read(path)) + JSON.stringify(calls)}\n`;
    for (const body of [first, `${first + JSON.stringify(result)}\n`]) expect(await dav.put(path, body)).toBe(204);
    const entries = await entriesOf(server.store.api, id);
    expect(entries.map((entry) => `${entry.type} ${entry.correlation_id}`)).toEqual([
      "tool.call.started t1",
      "tool.call.started t2",
      "tool.call.completed t2",
    ]);
    expect(entries[2].subjects).toEqual(entries[1].subjects);
  });

  test("ctl runs each command once, though the client sends the earlier ones again", async () => {
    const { id } = await journal();
    let copy = await dav.read(`${id}/ctl`);
    expect(await dav.put(`${id}/ctl`, "label a=1\nexplode\n")).toBe(400);
    for (const added of ["", "label a=1\n", "unlabel a=1\n", "label b=2\n", "seal\n", "close", "\n"]) {
      copy += added;
      expect(await dav.put(`${id}/ctl`, copy)).toBe(204);
    }
    expect(await dav.put(`${id}/ctl`, "label c=3\nclose\n")).toBe(409);
    const types = (await entriesOf(server.store.api, id)).map((entry) => entry.type.replace("journal.control.", ""));
    expect(types).toEqual(["label", "label", "label", "close"]);
    expect((await server.store.api.getJournal(id)).meta).toEqual({ b: "2" });
  });
});
