import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { spoolRig } from "../spool/rig.js";

const fixture = fileURLToPath(new URL("format-1/spool-1/spool.db.gz", import.meta.url));

test("a run that waits in a spool of schema 1 is delivered whole", async () => {
  const rig = await spoolRig();
  await rig.here(`mkdir -p $JOURNAL_HOME/spool; gunzip < '${fixture}' > ${rig.spoolFile}
    journal spool send --from $(journal spool list --json | jq -r .spool)`);
  const entries = await rig.there("journal verify kept --scope artifacts > /dev/null && journal cat kept");
  expect(entries.match(/(?<="type":")[a-z.]+(?=","writer")/g)).toEqual([
    "run.started",
    "note",
    "fs.write",
    "run.completed",
    "journal.control.close",
  ]);
  expect(entries).toContain('"summary":{"n":1.0}');
  expect(await rig.there("journal diff kept")).toContain("+text");
});
