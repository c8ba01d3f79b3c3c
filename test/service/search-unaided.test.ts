import { describe, expect, inject, test } from "vitest";
import { databases, journalWith, notes, useStore } from "../support/store.js";

describe.each(databases)("on %s", (kind) => {
  const store = useStore(kind, { server: inject("ownMariaDbUrl") });

  test("a search finds what is in a long backlog, also when no segment can be written", async () => {
    const refusal = kind === "SQLite" ? "begin select json('bad'); end" : "for each row signal sqlstate '45000'";
    await store.sql(`create trigger refuses before insert on journal_segments ${refusal}`);
    await journalWith(store.api, { type: "needle" }, ...notes(9000));
    expect((await store.api.search({ type: "needle" })).matches).toMatchObject([{ seq: 1 }]);
  });

  test("a journal cannot be made in the way that version 0.1.0 does, which no search by actor would find", async () => {
    await store.api.createJournal({ journal_id: "model", actor: { type: "agent", id: "a" } });
    const columns = `tenant_id, kind, actor_type, actor_id, created_at, updated_at, head_seq, head_hash, size_bytes,
      create_hash, genesis_hash, genesis`;
    const copy = (id: string, added = "") =>
      store.sql(`insert into journals (journal_id, ${columns}${added})
        select '${id}', ${columns}${added} from journals where journal_id = 'model'`);
    await copy("new", ", actor, has_backlog");
    await expect(copy("old")).rejects.toThrow();
  });
});
