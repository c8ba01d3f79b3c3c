import { describe, expect, onTestFinished, test } from "vitest";
import { createWorkspace } from "../support/mount.js";
import { expectWhole, heads, storedFile, unpackStore } from "./format-1.js";

describe.each(["schema-4", "schema-5"] as const)("what was written in format 1 with %s", (schema) => {
  test("opens as a store, with nothing lost", async () => {
    const { home, stop } = createWorkspace();
    onTestFinished(stop);
    unpackStore(home, schema);
    await expectWhole(home, schema);
  });

  test("verifies and imports as an archive", async () => {
    const { sh, stop } = createWorkspace({
      env: { ARCHIVE: storedFile(schema, "archive.tar.gz"), KEY: storedFile(schema, "seal.pem") },
    });
    onTestFinished(stop);
    const { stdout } =
      await sh(`set -e; gunzip < "$ARCHIVE" > run.tar; journal verify --archive run.tar --public-key "$KEY"
      journal admin import run.tar --public-key "$KEY" > /dev/null; journal verify closed-run --scope projection,seals,artifacts`);
    const verdict = `ok journal=closed-run entries=6 head=${heads[schema].closed} sealed=6`;
    expect(stdout).toBe(`${verdict} proves=origin\n${verdict}\n`);
  });
});
