import { expect, test } from "vitest";
import { Ledger } from "./ledger.js";

test.each([
  [[0, 1], []],
  [[0, 1, 3], []],
  [[0], ["a 1 is lost"]],
  [[1, 0], ["a 0 is out of order"]],
  [[0, 1, 3, 3], ["a 3 is stored twice"]],
  [[0, 1, 2], ["a 2 is stored after ENOSPC"]],
  [[0, 1, 4], ["a 4 is stored after undefined"]],
])("the audit of a journal with %j finds %j", (stored, faults) => {
  const ledger = new Ledger("j");
  for (const outcome of ["ok", "ok", "ENOSPC", "EIO"]) ledger.record("a", outcome);
  expect(ledger.faultsIn(stored.map((n) => ({ by: "a", n })))).toEqual(faults);
});
