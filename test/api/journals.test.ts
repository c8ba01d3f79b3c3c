import { describe, expect, test } from "vitest";
import { sha256 } from "../../src/core/hashing.js";
import { append, entriesOf, journalWith, linesOf, notes } from "../support/store.js";
import { implementations, useImplementation } from "./implementations.js";

describe.each(implementations)("journals on %s", (name) => {
  const it = useImplementation(name);

  test("creating again with the same request gives the same journal, and other metadata conflicts", async () => {
    const request = {
      journal_id: "Run-1",
      kind: "Build",
      title: "é😀",
      meta: { Repo: "shop" },
      labels: [{ key: "repo", value: "api" }],
    };
    const [first, ...others] = (await Promise.all([1, 2, 3].map(() => it.api.createJournal(request)))).sort(
      (a, b) => a.idempotent - b.idempotent,
    );
    expect(first).toMatchObject({
      kind: "build",
      title: "é😀",
      idempotent: false,
      labels: [{ value: "api" }, { value: "shop" }],
    });
    expect(others).toEqual(Array(2).fill({ ...first, idempotent: true }));
    await expect(it.api.createJournal({ ...request, title: "other" })).rejects.toMatchObject({ code: "conflict" });
    expect((await it.api.createJournal({ journal_id: "run-1" })).idempotent).toBe(false);
  });

  test("the hash of the genesis document starts the chain", async () => {
    const id = await journalWith(it.api, { type: "note" });
    const { genesis, genesis_hash } = await it.api.getJournal(id);
    expect(JSON.parse(genesis)).toMatchObject({ format: 1, journal_id: id, labels: [] });
    expect([genesis_hash, (await entriesOf(it.api, id))[0].prev_hash]).toEqual([sha256(genesis), sha256(genesis)]);
  });

  test.each([
    { journal_id: "index" },
    { journal_id: "_mine" },
    { journal_id: "a/b" },
    { titel: "x" },
    { meta: { n: 1 } },
  ])("refuses to create %j", async (request) => {
    await expect(it.api.createJournal(request)).rejects.toMatchObject({
      code: expect.stringMatching(/validation_failed|bad_request/),
    });
  });

  test("concurrent appends give a gap-free chain in each writer's order", async () => {
    const id = await journalWith(it.api);
    await Promise.all(
      Array.from({ length: 8 }, async (_, w) => {
        for (let n = 0; n < 20; n++) await append(it.api, id, { type: "note", w, n });
      }),
    );
    const entries = await entriesOf(it.api, id);
    expect(entries.map((entry) => entry.seq)).toEqual(notes(160).map(({ n }) => n + 1));
    for (let w = 0; w < 8; w++) {
      expect(entries.filter((entry) => entry.summary.w === w).map((entry) => entry.summary.n)).toEqual(
        notes(20).map(({ n }) => n),
      );
    }
    expect(await it.api.verify(id)).toMatchObject({ ok: true, entries: 160, hash_chain_ok: true, projection_ok: true });
  });

  test("a key replays the same request, even after a close, and refuses other content, writers and sources", async () => {
    const id = await journalWith(it.api);
    const request = { entries: ['{"type":"a","x":1,"y":2}', '{"type":"b"}'], idempotencyKey: "k:1" };
    const twins = await Promise.all([it.api.append(id, request), it.api.append(id, request)]);
    expect(twins.map((result) => result.idempotent).sort()).toEqual([false, true]);
    await it.api.closeJournal(id);
    const respelled = { ...request, entries: ['{"y":2, "x":1, "type":"A"}', '{"type":"b"}'] };
    expect(await it.api.append(id, respelled)).toEqual({ ...twins[0], first_seq: 1, last_seq: 2, idempotent: true });
    const conflict = { code: "conflict" };
    await expect(it.api.append(id, { ...request, entries: ['{"type":"a"}'] })).rejects.toMatchObject(conflict);
    await expect(it.api.append(id, { ...request, source: "imported" })).rejects.toMatchObject(conflict);
    await expect((await it.as()).append(id, request)).rejects.toMatchObject(conflict);
    expect((await it.api.append(await journalWith(it.api), request)).idempotent).toBe(false);
    expect((await it.api.getHead(id)).seq).toBe(3);
  });

  test("a bad entry refuses its whole request, and only that one", async () => {
    const id = await journalWith(it.api);
    const [bad, good] = await Promise.allSettled([
      append(it.api, id, { type: "a" }, { status: "ok" }),
      append(it.api, id, { type: "b" }),
    ]);
    expect(bad.reason).toMatchObject({
      code: "validation_failed",
      entryIndex: 1,
      message: expect.stringMatching(/^type is missing/),
    });
    expect(good.value).toMatchObject({ first_seq: 1, count: 1 });
  });

  test("refuses requests past the limits", async () => {
    const id = await journalWith(it.api);
    const tooLarge = { code: "payload_too_large" };
    await expect(append(it.api, id, ...notes(501))).rejects.toMatchObject(tooLarge);
    await expect(append(it.api, id, ...notes(80, { text: "x".repeat(60_000) }))).rejects.toMatchObject(tooLarge);
    await expect(it.api.append(id, { entries: ['{"type":"a"}'], idempotencyKey: "no spaces" })).rejects.toMatchObject({
      code: "bad_request",
    });
    expect((await it.api.getHead(id)).seq).toBe(0);
  });

  test("a source needs its permission, and none means self_reported", async () => {
    const id = await journalWith(it.api, { type: "by.admin" });
    const ordinary = await it.as({ grant: { permissions: ["journal:append"] } });
    for (const source of ["gateway_observed", "server_observed", "imported"]) {
      await expect(append(ordinary, id, { type: "a", source })).rejects.toMatchObject({ code: "forbidden" });
    }
    const gateway = await it.as({ grant: { permissions: ["journal:append", "journal:source:gateway_observed"] } });
    await append(gateway, id, { type: "a", source: "gateway_observed" });
    await expect(append(gateway, id, { type: "a", source: "gateway_observed" }, { type: "a" })).rejects.toMatchObject({
      entryIndex: 1,
    });
    expect((await entriesOf(it.api, id)).map((entry) => entry.source)).toEqual(["self_reported", "gateway_observed"]);
  });

  test("the actor defaults to the journal's, then to the writer, which nobody chooses", async () => {
    const actor = { id: "codex", type: "agent" };
    const { journal_id: id } = await it.api.createJournal({ actor });
    await append(it.api, id, { type: "a" }, { type: "a", actor: { type: "user", id: "ann" }, writer: actor });
    const [plain] = await entriesOf(it.api, await journalWith(it.api, { type: "a" }));
    expect(plain.actor).toEqual(plain.writer);
    expect(await entriesOf(it.api, id)).toMatchObject([
      { actor, writer: plain.writer },
      { actor: { id: "ann" }, writer: plain.writer },
    ]);
  });

  test("keeps numbers and awkward text exactly", async () => {
    const summary = `{"a":[1.0,1E5,725653563933458432],"s":"'; -- ? \\\\ \\u0000 \\" 😀 \u2028"}`;
    const id = await journalWith(
      it.api,
      `{"type":"a","correlation_id":"\\u0000'\\\\ ","actor":{"type":"é","id":"\\u001f "},"summary":${summary}}`,
    );
    expect((await linesOf(it.api, id))[0]).toContain(`"summary":${summary},`);
    expect((await it.api.verify(id)).ok).toBe(true);
  });

  test("keeps an entry that is at every limit at once", async () => {
    const subjects = notes(64).map(({ n }) => `s${n}:${"\u0001".repeat(8192)}`);
    const id = await journalWith(it.api, { type: "a", subjects, summary: "x".repeat(65_534) });
    await append(it.api, id, { type: "a", subjects });
    expect((await entriesOf(it.api, id)).map((entry) => entry.subjects)).toEqual([subjects.sort(), subjects]);
    expect((await it.api.verify(id)).ok).toBe(true);
  });

  test("a correction is a new entry, and leaves the old line as it was", async () => {
    const id = await journalWith(it.api, { type: "deploy", status: "ok" });
    const [before] = await linesOf(it.api, id);
    const { entry_id: entryId } = JSON.parse(before);
    await append(it.api, id, {
      type: "journal.correction",
      parent_entry_id: entryId,
      entry_id: entryId,
      seq: 1,
      status: "error",
    });
    const [first, second] = await linesOf(it.api, id);
    expect(first).toBe(before);
    expect(JSON.parse(second)).toMatchObject({ seq: 2, parent_entry_id: entryId });
  });

  test("label changes and the close are entries, and repeats of them are not", async () => {
    const { journal_id: id } = await it.api.createJournal({ meta: { env: "dev" } });
    const change = { add: [{ key: "Env", value: "prod" }], remove: [{ key: "env", value: "dev" }] };
    await it.api.changeLabels(id, change);
    expect((await it.api.changeLabels(id, change)).seq).toBe(1);
    expect((await it.api.getJournal(id)).labels).toEqual([{ key: "env", value: "prod" }]);
    await it.api.closeJournal(id);
    expect(await it.api.closeJournal(id)).toMatchObject({ seq: 2, closed: true });
    await expect(append(it.api, id, { type: "late" })).rejects.toMatchObject({ code: "journal_closed" });
    await expect(it.api.changeLabels(id, change)).rejects.toMatchObject({ code: "journal_closed" });
    expect((await entriesOf(it.api, id)).map((entry) => entry.type)).toEqual([
      "journal.control.label",
      "journal.control.close",
    ]);
    expect((await it.api.verify(id)).ok).toBe(true);
  });

  test("any byte range equals that part of the lines", async () => {
    const id = await journalWith(it.api, ...notes(37).map((note) => ({ ...note, text: "é".repeat(note.n * 7) })));
    const whole = Buffer.from(`${(await linesOf(it.api, id)).join("\n")}\n`);
    expect((await it.api.getHead(id)).size_bytes).toBe(whole.length);
    const firstEnd = whole.indexOf("\n");
    for (const offset of [0, 1, firstEnd, firstEnd + 1, 9999, whole.length - 1, whole.length, whole.length + 5]) {
      for (const length of [0, 1, 700, 1 << 20]) {
        expect((await it.api.readBytes(id, offset, length)).equals(whole.subarray(offset, offset + length))).toBe(true);
      }
    }
  });

  test("a waiting follower wakes at a commit, at a close, and when it is called off", async () => {
    const id = await journalWith(it.api);
    const [woken] = await Promise.all([it.api.waitForHead(id, 0), append(it.api, id, { type: "a" })]);
    expect(woken.seq).toBe(1);
    await expect(it.api.waitForHead(id, 1, AbortSignal.timeout(30))).rejects.toMatchObject({ name: "TimeoutError" });
    const [closed] = await Promise.all([it.api.waitForHead(id, 1), it.api.closeJournal(id)]);
    expect(closed.closed).toBe(true);
  });

  test("another tenant's journal looks like none", async () => {
    const id = await journalWith(it.api, { type: "private" });
    const other = await it.as({ tenantId: "other" });
    for (const call of [
      other.getHead(id),
      other.getJournal(id),
      other.verify(id),
      append(other, id, { type: "a" }),
    ].map((each) => each.catch((error) => error))) {
      expect(await call).toMatchObject({ code: "not_found" });
    }
    expect((await other.search({ type: "private" })).matches).toEqual([]);
    expect((await other.createJournal({ journal_id: id })).idempotent).toBe(false);
  });
});
