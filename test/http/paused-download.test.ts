import { randomBytes } from "node:crypto";
import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { uploadAttachment } from "../../src/client/upload-attachment.js";
import { useServer } from "../support/server.js";
import { journalWith } from "../support/store.js";

const server = useServer();

test("a client that pauses for longer than the idle timeout gets its whole artifact, and its whole archive", async () => {
  const bytes = randomBytes(24_000_000);
  const ref = await uploadAttachment(server.store.api, "out", bytes);
  const id = await journalWith(server.store.api, { type: "a", artifacts: [ref] });
  const setTimeout = Socket.prototype.setTimeout;
  const shortening = vi.spyOn(Socket.prototype, "setTimeout").mockImplementation(function (this: Socket, ms, done) {
    return setTimeout.call(this, Math.min(ms, 1000), done);
  });
  onTestFinished(() => shortening.mockRestore());

  const paths = ["entries/1/artifacts/out", "export"];
  const replies = await Promise.all(paths.map((path) => server.fetch(`/v1/journals/${id}/${path}`)));
  await sleep(3000);
  for (const reply of replies) expect(Buffer.from(await reply.arrayBuffer()).includes(bytes)).toBe(true);
});
