import { beforeAll, describe, expect, inject, test, vi } from "vitest";
import { waitUntil } from "../support/mount.js";
import { append, caller, databases, entriesOf, notes, useStore } from "../support/store.js";

describe.each(databases)("query plans on %s", (kind) => {
  const store = useStore(kind, { server: inject("ownMariaDbUrl") });
  let entryId: string;

  beforeAll(async () => {
    // Enough rows that a planner has no reason to prefer a scan.
    await Promise.all(
      notes(300).map(async ({ n }) => {
        await store.api.createJournal({
          journal_id: `j${n}`,
          kind: `k${n % 3}`,
          actor: { type: "agent", id: `a${n % 3}` },
          meta: { team: "all", n: `${n}` },
        });
        const members = {
          status: "ok",
          subjects: ["tool:sh", `n:${n}`],
          correlation_id: `c${n}`,
          parent_entry_id: `p${n}`,
        };
        await append(store.api, `j${n}`, ...notes(20, members));
      }),
    );
    await waitUntil(async () => (await store.sql("select segment_id from journal_segments")).length > 0);
    entryId = (await entriesOf(store.api, "j1"))[0].entry_id;
    if (kind === "MariaDB")
      await store.sql(
        "analyze table journals, journal_entries, journal_segments, journal_segment_blocks, journal_labels",
      );
  });

  /** What is wrong with the plan of each query that `work` runs. */
  async function faultsOf(work: () => Promise<unknown>, maySort = false): Promise<string[]> {
    const spy = vi.spyOn(store.database.driver, "all");
    await work();
    const queries = spy.mock.calls.map(([query]) => query);
    spy.mockRestore();
    expect(queries).not.toEqual([]);
    const faults: string[] = [];
    for (const { sql, parameters } of queries) {
      // This table has too few rows here for an index to be the better plan on MariaDB.
      if (kind === "MariaDB" && sql.includes("journal_segment_blocks")) continue;
      // A search that names its journals sorts just those.
      const sortsFew = maySort || sql.includes("journals_by_id");
      const plan = await store.sql(`explain ${kind === "SQLite" ? "query plan" : ""} ${sql}`, ...parameters);
      const steps = plan.map((step) => `${step.detail ?? `${step.table} ${step.type} ${step.Extra}`}`);
      for (const text of steps) {
        const scans = /^SCAN (?!bounds|page|CONSTANT|\(subquery)|^(?!<)\S+ (ALL|index) /.test(text);
        const sorts = /^(?!<).*filesort|TEMP B-TREE/.test(text);
        if (scans || (sorts && !sortsFew)) faults.push(`${text} in ${sql}`);
      }
    }
    return faults;
  }

  test.each([
    {},
    { kind: "k1" },
    { meta: ["team=all"] },
    { meta: ["team=all"], kind: "k1", since: "1h" },
    { type: "note" },
    { type: "note", status: "ok", since: "1h", until: "0s" },
    { status: "ok" },
    { actor: "agent:a1" },
    { journal_actor: "agent:a1" },
    { subject: ["tool:sh"] },
    { subject: ["tool:sh", "n:3"], type: "note", meta: ["team=all"] },
    { correlation_id: "c1" },
    { parent_entry_id: "p1" },
    { source: "self_reported" },
    { occurred_since: "1h" },
    { journal_id: "j1", type: "note" },
    { meta: ["n=1"], include: "entry" },
  ])("both pages of %j walk an index in order", async (query) => {
    const twoPages = async () => {
      const { nextCursor: cursor } = await store.api.search({ ...query, limit: 2 });
      expect((await store.api.search({ ...query, limit: 2, cursor })).matches).toHaveLength(2);
    };
    expect(await faultsOf(twoPages)).toEqual([]);
  });

  test("so do a search by entry id and a confined caller's search", async () => {
    const confined = store.service.as(caller({ grant: { permissions: ["journal:find"], journalIds: ["j1", "j2"] } }));
    expect(
      await faultsOf(() =>
        Promise.all([store.api.search({ entry_id: entryId }), confined.search({}), confined.search({ type: "note" })]),
      ),
    ).toEqual([]);
  });

  test("reads and verification scan no table", async () => {
    const reads = () =>
      Promise.all([
        store.api.readBytes("j1", 900, 900),
        entriesOf(store.api, "j1"),
        store.api.getJournal("j1"),
        store.api.verify("j1"),
      ]);
    expect(await faultsOf(reads, true)).toEqual([]);
  });

  test("a scan is noticed", async () => {
    const scan = () => store.sql("select line from journal_entries where end_offset = 1");
    expect(await faultsOf(scan)).toHaveLength(1);
  });
});
