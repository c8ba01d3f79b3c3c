import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { adminGrant } from "../../src/access/caller.js";
import { quotaError } from "../../src/access/metered.js";
import { JournalError } from "../../src/core/errors.js";
import { createHttpServer } from "../../src/http/http-server.js";
import { span, traces } from "./requests.js";

test.each([
  [new JournalError("unavailable", "the database is away"), 503, "1"],
  [new JournalError("storage_full", "the disk is full"), 503, "1"],
  [quotaError("token", 100), 507, null],
  [new TypeError("a bug"), 500, null],
])("after %s, a sender is told to try again only if that can help", async (error, status, retryAfter) => {
  const api = { createJournal: async () => ({}), append: () => Promise.reject(error) };
  const authenticate = async () => ({ api, grant: adminGrant });
  const server = await createHttpServer({ log: pino({ level: "silent" }), authenticate });
  onTestFinished(() => server.close());
  const response = await fetch(`${await server.listen("127.0.0.1", 0)}/v1/traces`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(traces([span("s")])),
  });
  expect([response.status, response.headers.get("retry-after")]).toEqual([status, retryAfter]);
  expect(Object.keys(await response.json())).toEqual(["code", "message"]);
});
