import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { verifyArchive } from "../../src/archive/verify-archive.js";
import { append, databases, notes, useStore } from "../support/store.js";

describe.each(databases)("on %s", (kind) => {
  const store = useStore(kind);

  test("a collector reports no failure when another deletes the journal, at whichever of its reads", async () => {
    const other = (await store.openAnother()).admin("local");
    const read = store.database.all.bind(store.database);
    const retention = { archive_after: "1ms", delete_after: "1ms" };
    let wasOvertaken = true;
    for (let nth = 1; wasOvertaken; nth++) {
      const { journal_id: id } = await store.api.createJournal({ retention });
      await append(store.api, id, ...notes(3));
      await store.api.closeJournal(id);
      await sleep(2);
      let reads = 0;
      const spy = vi.spyOn(store.database, "all").mockImplementation(async (query) => {
        if (++reads === nth) await other.collectGarbage({});
        return read(query);
      });
      const report = await store.admin.collectGarbage({}).finally(() => spy.mockRestore());
      expect.soft(report.failures, `read ${nth}`).toEqual([]);
      await expect(store.api.getHead(id)).rejects.toMatchObject({ code: "gone" });
      const { result } = await verifyArchive(join(store.settings.home, `archives/local/${id}.tar`));
      expect(result).toMatchObject({ ok: true, entries: 4 });
      wasOvertaken = reads >= nth;
    }
  });
});
