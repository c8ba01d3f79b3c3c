import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { JournalClient } from "../../src/client/journal-client.js";
import { append, bytesOf, databases, journalWith, notes } from "../support/store.js";
import { effort, isLong, report } from "./effort.js";
import { Ledger } from "./ledger.js";
import { mountedOn, served, storeEnv } from "./rigs.js";
import { usageOf } from "./usage.js";

/** Sends the text, and then neither sends nor reads. */
async function stall(url: string, text: string) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  socket.write(text);
  return socket;
}

const head = (line: string, token: string, more = "") =>
  `${line} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${token}\r\n${more}\r\n`;

test("followers that never read hold up no writer, and no memory", async () => {
  const store = await served();
  const mount = await mountedOn(store);
  const id = await journalWith(store.client);
  for (let n = 0; n < 20; n++)
    await stall(store.server.url, head(`GET /v1/journals/${id}/entries?follow=true`, store.token));
  const following = store.sh(
    `for n in $(seq 20); do cat $J/${id}/follow | { until [ -e stop ]; do sleep 0.5; done; } & done; wait`,
    { timeoutMs: 300_000 },
  );
  const ledger = new Ledger(id).writeThrough(store.dir, 2, 1);
  const megabytes = effort(20, 300);
  for (let n = 0; n < megabytes; n++) await append(store.client, id, ...notes(50, { text: "word ".repeat(4000) }));
  await ledger.progress();
  const usage = { server: usageOf(store.server.pid).megabytes, mount: usageOf(mount.pid).megabytes };
  expect(Math.max(usage.server, usage.mount)).toBeLessThan(250);
  await ledger.audit(store);
  await store.sh(`touch stop; echo close > $J/${id}/ctl`);
  await following;
  report("followers that never read", { megabytes, ...usage });
});

test("slow clients use up only their own token's room, and are dropped in the end", async () => {
  const store = await served();
  const { url, pid } = store.server;
  const id = await journalWith(store.client);
  const ledger = new Ledger(id).writeTo(store.client, 2, 5);
  await ledger.progress();
  const before = usageOf(pid).descriptors;
  const slowToken = (await store.sh("journal token create --permission append")).stdout.trim();
  const post = (bytes: number) =>
    head(`POST /v1/journals/${id}/entries`, slowToken, `Idempotency-Key: k\r\nContent-Length: ${bytes}\r\n`);
  for (const bytes of [...Array(8).fill(32e6), ...Array(16).fill(1e6)]) await stall(url, `${post(bytes)}[`);
  for (let n = 0; n < 200; n++) await stall(url, n % 2 ? "" : "POST /v1/journals HTTP/1.1\r\nHo");

  const large = notes(100, { text: "word ".repeat(6000) });
  const once = (token: string) => append(new JournalClient({ server: url, token, deadlineMs: 0 }), id, ...large);
  await expect(once(slowToken)).rejects.toMatchObject({ code: "rate_limited" });
  expect(await once(store.token)).toMatchObject({ count: 100 });
  if (isLong) await expect.poll(() => usageOf(pid).descriptors, { timeout: 100_000 }).toBeLessThan(before + 10);
  expect(Object.keys(await ledger.audit(store))).toEqual(["ok"]);
});

test.each(databases)("a server on %s that runs out of descriptors serves everything again afterwards", async (kind) => {
  const store = await served({ ...(await storeEnv(kind)), JOURNAL_RETRY_FOR: "1s" });
  const { url, pid } = store.server;
  const id = await journalWith(store.client, ...notes(10_000));
  const ledger = new Ledger(id).writeTo(store.client, 2, 2);
  const limit = usageOf(pid).descriptors + 20;
  execFileSync("prlimit", [`--pid=${pid}`, `--nofile=${limit}`]);
  const impatient = new JournalClient({ server: url, token: store.token, deadlineMs: 500 });
  const everything = async (client: JournalClient) =>
    Promise.allSettled([
      client.verify(id),
      bytesOf(client.exportJournal(id)),
      client.uploadArtifact(Buffer.from("output")),
      client.sealJournal(id),
    ]);

  for (let round = 0; round < effort(1, 20); round++) {
    // Connections that are open already can still ask for work that needs a file or a thread.
    await Promise.all([1, 2, 3, 4].map(() => impatient.getHead(id)));
    const sockets = [];
    for (let n = 0; n < 40; n++) sockets.push(await stall(url, ""));
    await expect.poll(() => usageOf(pid).descriptors).toBeGreaterThanOrEqual(limit - 1);
    for (const result of await everything(impatient))
      if (result.status === "fulfilled") expect(result.value).not.toMatchObject({ ok: false });
    for (const socket of sockets) socket.destroy();
    await sleep(100);
    expect(await everything(store.client)).toMatchObject([
      { value: { ok: true } },
      ...Array(3).fill({ status: "fulfilled" }),
    ]);
  }
  expect(Object.keys(await ledger.audit(store))).toEqual(["ok"]);
});

test("a program that opens one journal without end is stopped, and other journals go on", async () => {
  const store = await served();
  await mountedOn(store);
  await store.sh("mkdir $J/hogged $J/j");
  const ledger = new Ledger("j").writeThrough(store.dir, 1, 2);
  const held: number[] = [];
  try {
    expect(() => {
      while (held.length < 3000) held.push(openSync(`${store.dir}/hogged/entries`, "r"));
    }).toThrow("ENFILE");
    await ledger.progress();
  } finally {
    for (const descriptor of held) closeSync(descriptor);
  }
  expect((await store.sh("cat $J/hogged/entries")).code).toBe(0);
  await ledger.audit(store);
});
