import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../faults/rigs.js";
import { spoolRig } from "./rig.js";

const parseLines = (text: string) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

test("with the server away, a journal is made, written, labelled and closed, and all arrives in order", async () => {
  const rig = await spoolRig();
  rig.goAway();
  await rig.mount();
  const startMs = Date.now();
  const printed = await rig.here(`cd $J; mkdir j
    echo '{"type":"a","n":725653563933458432,"x":1.0}' >> j/entries
    echo 'label env=prod' > j/ctl
    echo '{"type":"b","occurred_at":"2020-01-02T03:04:05+01:00","status":404,"actor":{"type":"agent","id":"x"}}' >> j/entries
    echo 'a line' >> j/ingest/log
    echo close > j/ctl
    { echo '{"type":"late"}' >> j/entries; } 2>&1 | grep -o 'Operation not permitted'
    cat j/head`);
  const endMs = Date.now();
  const [refusal, head] = printed.split("\n");
  expect(refusal).toBe("Operation not permitted");
  expect(JSON.parse(head)).toMatchObject({
    seq: null,
    head_hash: null,
    closed: false,
    undelivered: 6,
    refused: 0,
    stale: true,
  });

  rig.comeBack();
  await rig.untilHead("j");
  expect(JSON.parse(await rig.here("cat $J/j/head"))).toMatchObject({ seq: 5, closed: true, head_sealed: true });
  const lines = await rig.there("journal verify j > /dev/null && journal cat j");
  const [a, , b] = parseLines(lines);
  expect(parseLines(lines).map(({ type }) => type)).toEqual([
    "a",
    "journal.control.label",
    "b",
    "log",
    "journal.control.close",
  ]);
  expect(lines).toContain('"summary":{"n":725653563933458432,"x":1.0}');
  expect(a).toMatchObject({ subjects: ["delivery:spooled"], source: "self_reported", writer: { type: "token" } });
  expect(Date.parse(a.occurred_at)).toSatisfy((ms) => ms >= startMs && ms <= endMs && ms < Date.parse(a.observed_at));
  expect(b).toMatchObject({
    occurred_at: "2020-01-02T02:04:05.000Z",
    status: null,
    summary: { status: 404 },
    actor: { id: "x" },
  });
});

test("a bad entry fails at the write, and the entries before it are kept", async () => {
  const rig = await spoolRig();
  await rig.mount();
  rig.goAway();
  const printed = await rig.here(`cd $J; mkdir j
    printf '%s\\n' '{"type":"a"}' '{"status":"ok"}' '{"type":"c"}' | cat 2> /dev/null >> j/entries || tail -n 1 err | jq .line
    echo '{"type":"a","source":"gateway_observed"}' 2> /dev/null >> j/entries || tail -n 1 err | jq -r .code
    jq .undelivered j/head`);
  expect(printed).toBe("2\nforbidden\n2\n");
});

test("no secret touches the disk, by the server's patterns as last fetched, and none gets a fingerprint", async () => {
  const patterns = join(dirname(scratch().home), "patterns");
  writeFileSync(patterns, "acme-[0-9]{8}\n");
  const rig = await spoolRig({ JOURNAL_REDACT_PATTERNS: patterns });
  await (await rig.mount()).stop();
  rig.goAway();
  await rig.mount();
  await rig.here(`echo 'key acme-12345678' > file
    export JOURNAL_MOUNT=$J; journal new --id j --title 'with acme-12345678'; journal ctl j label k=acme-12345678
    echo '{"type":"a","password":"hunter2hunter2","subjects":["k:acme-12345678"]}' | journal append j --artifact file
    jq -n '{type: "big", password: "hunter2hunter2", text: ("acme-12345678 " + "x" * 200000)}' >> $J/j/entries`);
  const folder = dirname(rig.spoolFile);
  const onDisk = readdirSync(folder)
    .map((name) => readFileSync(join(folder, name), "latin1"))
    .join();
  expect(onDisk).toContain("[REDACTED]");
  expect(onDisk).not.toMatch(/acme-1234|hunter2/);

  rig.comeBack();
  await rig.untilHead("j");
  const stored =
    await rig.there(`journal verify j --scope artifacts > /dev/null && journal cat j --seq 2 | jq -c .summary
    journal cat j --seq 2 --artifact file; journal cat j --seq 3 --artifact summary | jq -c '[keys, .text[:12]]'`);
  expect(stored).toBe('{"password":"[REDACTED]"}\nkey [REDACTED]\n[["password","text"],"[REDACTED] x"]\n');
});

test("a mount's own user cannot read the patterns through it", async () => {
  const rig = await spoolRig();
  await rig.mount();
  const script = `import os, sys
fd = os.open(sys.argv[1], os.O_RDWR)
os.write(fd, b"GET /v1/writer HTTP/1.1\\r\\nHost: x\\r\\nConnection: close\\r\\n\\r\\n")
reply = b""
while b"HTTP/1.1" not in reply or b"}" not in reply: reply += os.read(fd, 65536)
print(reply)`;
  expect(await rig.here(`python3 -c '${script}' $J/_http`)).toContain("403 Forbidden");
});

test("journals that the mount has never used can be written to once the server is away", async () => {
  const rig = await spoolRig();
  await rig.there("journal new --id listed");
  await rig.mount();
  await rig.here('mkdir $J/first; echo \'{"type":"a"}\' >> $J/first/entries');
  await rig.untilHead("first");
  rig.goAway();
  const generated = (await rig.there("journal new")).trim();
  await rig.there("journal new --id unseen --title other");
  const printed = await rig.here(`cd $J; test -e unseen || echo missing; mkdir unseen
    for id in listed ${generated} unseen; do echo '{"type":"a"}' >> $id/entries; done`);
  expect(printed).toBe("missing\n");
  rig.comeBack();
  for (const id of ["listed", generated, "unseen"]) {
    await rig.untilHead(id);
    expect(await rig.there(`journal cat ${id} | jq -r .type`)).toBe("a\n");
  }
});

test("a server that never answers holds up no write", async () => {
  const rig = await spoolRig();
  await rig.mount();
  await rig.here("mkdir $J/j");
  rig.proxy.isSilent = true;
  // Were any of these to wait for the server, the script would run into its time limit.
  await rig.here(`for n in $(seq 30); do
      echo '{"type":"a"}' | tee -a $J/j/entries $J/j/ingest/log > /dev/null; cat $J/j/head > /dev/null
    done`);
  expect(JSON.parse(await rig.here("cat $J/j/head"))).toMatchObject({ undelivered: 60, stale: true });
});

test("a listing that meets a frozen server fails, and so holds up no write or unmount", async () => {
  const rig = await spoolRig();
  await rig.mount();
  await rig.here("mkdir $J/j");
  rig.proxy.isSilent = true;
  const printed = await rig.here(`ls $J > /dev/null 2> ls.err & sleep 0.2
    mkdir $J/new; echo '{"type":"a"}' | tee -a $J/j/entries $J/new/entries > /dev/null
    wait; cat $J/j/entries 2>> ls.err; grep -c 'Input/output error' ls.err; journal unmount $J`);
  expect(printed).toBe("2\n");
});

test("a token that may make one request a second gets its backlog delivered", async () => {
  const rig = await spoolRig();
  const token = (await rig.there("journal token create --permission create,append,find --rate 1/s")).trim();
  rig.goAway();
  await rig.mount([], { JOURNAL_TOKEN: token });
  await rig.here(`mkdir $J/j; echo '{"type":"a"}' >> $J/j/entries`);
  rig.comeBack();
  await rig.here('until test -z "$(journal spool list)"; do sleep 0.2; done');
  expect(await rig.there("journal cat j | jq -r .type")).toBe("a\n");
});

test("journals that attach the same file each get it, and an offline head has the last delivery", async () => {
  const rig = await spoolRig();
  rig.goAway();
  await rig.mount();
  await rig.here(`head -c 9M /dev/urandom > shared; head -c 5M /dev/urandom > own; export JOURNAL_MOUNT=$J; mkdir $J/a $J/b
    echo '{"type":"t"}' | journal append a --artifact shared; echo '{"type":"t"}' | journal append b --artifact own --artifact shared`);
  rig.comeBack();
  await rig.here(
    'until test -z "$(journal spool list)"; do sleep 0.2; done; journal cat b --seq 1 --artifact shared | cmp - shared',
  );
  rig.goAway();
  expect(JSON.parse(await rig.here("cat $J/a/head"))).toMatchObject({ seq: 1, stale: true });
});

test("a backlog of single writes goes out in full requests, and a lost reply doubles nothing", async () => {
  const rig = await spoolRig();
  await rig.mount();
  await rig.here("mkdir $J/j");
  rig.goAway();
  await rig.here(
    `cat $J/j/head; seq 1200 | while read n; do echo "{\\"type\\":\\"a\\",\\"n\\":$n}"; done >> $J/j/entries`,
  );
  const keys: string[] = [];
  rig.proxy.cutsRequest = (request) => void keys.push(...(/(?<=idempotency-key: )\S+/.exec(String(request)) ?? []));
  rig.proxy.cutsReply = (request) => request.includes('"type"') && keys.length === 2 && keys.push("cut") > 0;
  await rig.untilHead("j");
  expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 1, 2, 1, 4]);
  expect(await rig.there("journal cat j | jq -s 'map(.summary.n) == [range(1; 1201)]'")).toBe("true\n");
});

test("an entry of 64 subjects, and a request that its stamps take past the limit, are delivered whole", async () => {
  const rig = await spoolRig();
  await rig.mount();
  await rig.here(`mkdir $J/j; jq -nc '{type: "a", subjects: [range(64) | "k:\\(.)"]}' >> $J/j/entries
    jq -nc 'range(500) | {type: "b", text: ("x" * 8360)}' | JOURNAL_MOUNT=$J journal append j --idempotency-key k`);
  await rig.untilHead("j");
  expect(await rig.there("journal cat j | jq -s 'length, (.[0].subjects | length)'")).toBe("501\n65\n");
});

test("a writer's own key is a replay before and after delivery, and the answer claims no seq", async () => {
  const rig = await spoolRig();
  await rig.mount();
  const append = (type: string) => `echo '{"type":"${type}"}' | JOURNAL_MOUNT=$J journal append j --idempotency-key k`;
  rig.goAway();
  const [first, second] = parseLines(await rig.here(`mkdir $J/j; ${append("a")}; ${append("a")}`));
  expect(first).toEqual({ journal_id: "j", append_id: "k", count: 1, idempotent: false, spooled: true });
  expect(second.idempotent).toBe(true);
  rig.comeBack();
  await rig.untilHead("j");
  expect(JSON.parse(await rig.here(append("a"))).idempotent).toBe(true);
  expect((await rig.machine.sh(append("b"))).stderr).toContain("was used for a different request");
  expect(await rig.there("journal cat j | wc -l")).toBe("1\n");
});

test("at its limit the spool refuses writes, and takes them again once it has delivered", async () => {
  const rig = await spoolRig();
  await rig.mount(["--spool-limit", "300K"]);
  await rig.here("mkdir $J/j");
  rig.goAway();
  const write = `printf '{"type":"a","text":"%020000d"}' 0 | cat >> $J/j/entries`;
  const { stdout, stderr } = await rig.machine.sh(
    `n=0; while ${write}; do n=$((n + 1)); done; echo $n; tail -n 1 $J/err >&2`,
  );
  expect(stderr).toMatch(/No space left.*the spool's limit of 307200 bytes/s);
  expect(Number(stdout)).toSatisfy((count) => count >= 8 && count <= 15);
  rig.comeBack();
  await rig.untilHead("j");
  await rig.here(write);
  await rig.untilHead("j");
  expect(Number(await rig.there("journal cat j | wc -l"))).toBe(Number(stdout) + 1);
});

test("seal waits for the entries before it, and a watcher hears of an entry once it can be read", async () => {
  const rig = await spoolRig();
  await rig.mount();
  await rig.here("mkdir $J/j");
  const script = `fs.watch(process.argv[1], () => process.exit(fs.readFileSync(process.argv[1]).length > 0 ? 0 : 1)); console.log()`;
  const watcher = spawn(process.execPath, ["-e", script, `${rig.machine.dir}/j/entries`]);
  onTestFinished(() => void watcher.kill());
  const exited = once(watcher, "exit");
  await once(watcher.stdout, "data");
  rig.proxy.delayMs = 50;
  expect(await rig.here(`echo '{"type":"a"}' >> $J/j/entries; echo seal > $J/j/ctl; jq .seq $J/j/seals`)).toBe("1\n");
  expect(await exited).toEqual([0, null]);
});

test("status and unmount say what is undelivered, also from another home, and the next mount delivers it", async () => {
  const rig = await spoolRig();
  const mount = await rig.mount();
  await rig.here("mkdir $J/j");
  rig.goAway();
  await rig.here(`echo '{"type":"a"}{"type":"b"}' >> $J/j/entries`);
  const waiting = /j: 2 writes undelivered, since 2.*Z \(spool \w+, for http:/;
  expect((await rig.machine.sh("journal status --retry-for 1ms")).stdout).toMatch(waiting);
  const elsewhere = scratch({ env: { JOURNAL_MOUNT: rig.machine.dir } });
  expect((await elsewhere.sh("journal status --retry-for 1ms")).stdout).toMatch(waiting);
  const unmounted = await elsewhere.sh("journal unmount");
  expect(unmounted).toMatchObject({ code: 0, stderr: expect.stringMatching(waiting) });
  expect(unmounted.stderr).toContain("cannot reach");
  expect(await mount.exited).toBe(0);

  rig.comeBack();
  await rig.mount();
  await rig.here(`echo '{"type":"c"}' >> $J/j/entries`);
  expect(await elsewhere.sh("journal unmount")).toMatchObject({ code: 0, stderr: "" });
  expect(await rig.there("journal cat j | jq -r .type")).toBe("a\nb\nc\n");
});

test("it needs a server, and a token that the server accepts", async () => {
  const rig = await spoolRig();
  expect(await rig.store.sh("journal mount $J --spool")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("needs a server"),
  });
  expect((await rig.machine.sh("journal run --spool-limit 1M -- true")).code).toBe(2);
  const refused = await rig.machine.sh("JOURNAL_TOKEN=wrong journal mount $J --spool");
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("the token is unknown") });
});
