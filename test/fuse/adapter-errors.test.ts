// A real kernel sends no unknown handle and a real reply does not fail, so here a stand-in plays the addon.
import { constants as fsConstants, mkdtempSync, rmSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { JournalError } from "../../src/core/errors.js";
import { Redactor } from "../../src/core/secrets/redactor.js";
import { type Handlers, loadBridge } from "../../src/fuse/bridge.js";
import { maxLinesPerMinute } from "../../src/mount/mount-log.js";
import { serveMount } from "../../src/mount/serve-mount.js";
import { Namespace } from "../../src/namespace/namespace.js";

vi.mock("../../src/fuse/bridge.js", async (original) => ({ ...(await original<object>()), loadBridge: vi.fn() }));
vi.mock("../../src/fuse/killed-thread.js", () => ({ isKilled: () => true }));
afterEach(() => vi.restoreAllMocks());

const { EACCES, EINTR, EIO, ENOENT, EPERM } = constants.errno;
const uid = process.geteuid();
const id = 7;
const root = 1;
const thread = 1;
const unknown = 99;

async function serve(api = {}) {
  let kernel: Handlers;
  const bridge = {
    mount(_dir, _options, handlers) {
      kernel = handlers;
    },
    close: () => kernel.closed(),
    replyStatus: vi.fn(),
    replyEntry: vi.fn(),
    replyAttributes: vi.fn(),
    replyOpen: vi.fn(),
  };
  vi.mocked(loadBridge).mockReturnValue(bridge);
  const lines = [];
  const log = pino({}, { write: (line) => lines.push(JSON.parse(line)) });
  const dir = mkdtempSync(join(tmpdir(), "journalfs-"));
  const mount = await serveMount(dir, { apiFor: () => api }, { redactor: new Redactor() }, log);
  onTestFinished(() => mount.stop().finally(() => rmSync(dir, { recursive: true })));

  const statuses = () => bridge.replyStatus.mock.calls.map(([, , status]) => status);
  /** The log, once the requests so far have run. */
  async function logged() {
    await nextTurn();
    return lines.map(({ msg, err }) => (err ? `${msg}: ${err.message}` : msg));
  }
  /** Kills the caller of the pending request, and waits for the reply that lets it exit. */
  async function killCaller() {
    kernel.interrupt(id, 1);
    await expect.poll(statuses).toEqual([EINTR]);
  }
  return { kernel, bridge, statuses, logged, killCaller };
}

function throwing(message: string) {
  return () => {
    throw new TypeError(message);
  };
}

const adapterError = (text: string) => expect.stringMatching(`^the FUSE adapter failed: .*${text}`);

test.each<[string, (kernel: Handlers) => void, string, number[]]>([
  ["getattr", (kernel) => kernel.getattr(id, uid, unknown), "node 99", [EIO]],
  ["read", (kernel) => kernel.read(id, uid, root, unknown, 0, 1), "handle 99", [EIO]],
  ["flush", (kernel) => kernel.flush(id, uid, root, unknown, 0), "handle 99", [EIO]],
  ["forget", (kernel) => kernel.forget(unknown, 1), "node 99", []],
])("%s of something unknown is logged", async (_, request, text, replies) => {
  const { kernel, logged, statuses } = await serve();
  request(kernel);
  expect(await logged()).toEqual([adapterError(text)]);
  expect(statuses()).toEqual(replies);
});

test("a reply that fails is logged, and is not sent again", async () => {
  const { kernel, bridge, logged, statuses } = await serve();
  bridge.replyAttributes.mockImplementation(throwing("no attributes"));
  kernel.getattr(id, uid, root);
  expect(await logged()).toEqual([adapterError("no attributes")]);
  expect(statuses()).toEqual([]);

  bridge.replyStatus.mockImplementation(throwing("no status"));
  kernel.access(id, uid, root, fsConstants.R_OK);
  expect(await logged()).toEqual([adapterError("no attributes"), adapterError("no status")]);
});

test.each([
  ["its clean-up", { release: throwing("no release") }, "no release"],
  ["its work, which the clean-up awaits too,", undefined, "no open"],
])("when an open is abandoned, a failure of %s is logged once", async (_, file, text) => {
  const { kernel, logged, killCaller } = await serve();
  let finishOpening: () => void;
  const opening = new Promise<void>((resolve) => {
    finishOpening = resolve;
  });
  vi.spyOn(Namespace.prototype, "open").mockReturnValue(opening.then(file ? () => file : throwing("no open")));
  kernel.open(id, uid, root, fsConstants.O_RDONLY, thread);
  await killCaller();
  finishOpening();
  expect(await logged()).toEqual([adapterError(text)]);
});

test("a release that waited for an abandoned write, and then fails, is logged", async () => {
  const { kernel, bridge, logged, killCaller } = await serve();
  let finishWriting: () => void;
  const writing = new Promise<void>((resolve) => {
    finishWriting = resolve;
  });
  vi.spyOn(Namespace.prototype, "open").mockResolvedValue({ write: () => writing, release: throwing("no release") });
  kernel.open(id, uid, root, fsConstants.O_WRONLY, thread);
  await nextTurn();
  const [, , { handle }] = bridge.replyOpen.mock.lastCall;
  kernel.write(id, uid, root, handle, 0, 0, 0, Buffer.from("{}"));
  await killCaller();
  kernel.release(id, uid, root, handle);
  expect(await logged()).toEqual([]);
  finishWriting();
  expect(await logged()).toEqual([adapterError("no release")]);
});

test("what the namespace refuses or has recorded is not the adapter's error", async () => {
  const getHead = vi.fn().mockRejectedValueOnce(new JournalError("not_found", "no such journal"));
  const { kernel, logged, statuses } = await serve({ getHead: getHead.mockRejectedValue(new Error("driver text")) });
  const requests = [
    () => kernel.lookup(id, uid, root, thread, "missing"),
    () => kernel.access(id, uid + 1, root, fsConstants.R_OK),
    () => kernel.remove(id, uid, root, "help"),
    () => kernel.lookup(id, uid, root, thread, "broken"),
  ];
  for (const request of requests) {
    request();
    await nextTurn();
  }
  expect(statuses()).toEqual([ENOENT, EACCES, EPERM, EIO]);
  expect(await logged()).toEqual([
    "nothing here can be removed",
    "the daemon failed unexpectedly; its log says more: driver text",
  ]);
});

test("a read that a signal aborts is no error", async () => {
  const { kernel, bridge, logged, statuses } = await serve();
  const read = (_offset, _length, signal) => sleep(60_000, undefined, { signal });
  vi.spyOn(Namespace.prototype, "open").mockResolvedValue({ read, release() {} });
  kernel.open(id, uid, root, fsConstants.O_RDONLY, thread);
  await nextTurn();
  const [, , { handle }] = bridge.replyOpen.mock.lastCall;
  kernel.read(id, uid, root, handle, 0, 1);
  kernel.interrupt(id, 1);
  expect(await logged()).toEqual([]);
  expect(statuses()).toEqual([EINTR]);
});

test("a flood of errors is bounded for the minute, and leaves room for refusals", async () => {
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  const { kernel, logged } = await serve();
  for (let n = 0; n < maxLinesPerMinute + 50; n++) kernel.flush(id, uid, root, unknown, 0);
  kernel.remove(id, uid, root, "help");
  await nextTurn();
  now.mockReturnValue(60_000);
  kernel.getattr(id, uid, unknown);
  expect(await logged()).toEqual([
    ...Array(maxLinesPerMinute).fill(adapterError("handle 99")),
    "too many errors of the FUSE adapter: no more are logged this minute",
    "nothing here can be removed",
    adapterError("node 99"),
  ]);
});
