import { open } from "node:fs/promises";
import { expect, test } from "vitest";
import { newJournal, TestJournal, testMount, upTo } from "./mounts.js";

/** Appends until the daemon is gone, counting the writes that returned. */
async function writeUntilFailure(path: string, writer: { name: string; returned: number }) {
  const file = await open(path, "a");
  try {
    for (;;) {
      await file.write(`${JSON.stringify({ type: "note", writer_name: writer.name, n: writer.returned + 1 })}\n`);
      writer.returned++;
    }
  } catch (error) {
    return error.code;
  } finally {
    await file.close().catch(() => {});
  }
}

test("every write that returned is there after kill -9 and a remount", async () => {
  let mount = await testMount();
  let journal = await newJournal(mount);

  for (const round of upTo(3)) {
    const writers = upTo(3).map((n) => ({ name: `${round}.${n}`, returned: 0 }));
    const endings = Promise.all(writers.map((writer) => writeUntilFailure(journal.path(), writer)));
    await expect.poll(() => Math.min(...writers.map((writer) => writer.returned))).toBeGreaterThan(40 * round);
    await mount.kill("SIGKILL");
    for (const code of await endings) expect(code).toMatch(/^(ENOTCONN|ECONNABORTED)$/);

    mount = await testMount({ sameStoreAs: mount, dir: mount.dir });
    journal = new TestJournal(mount, journal.id);
    const lines = (await journal.verifiedEntries()).map((entry) => entry.summary);
    for (const { name, returned } of writers) {
      const stored = lines.filter((line) => line.writer_name === name).map((line) => line.n);
      // The write that the kill cut off may have committed too.
      expect([returned, returned + 1]).toContain(stored.length);
      expect(stored).toEqual(upTo(stored.length));
    }
  }
});
