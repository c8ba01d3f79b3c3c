import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { useServer } from "../../support/server.js";
import { entriesOf, journalWith } from "../../support/store.js";
import { newJournal, parseLines, run, sharedMount } from "./mounts.js";

const mount = sharedMount();
const modules = fileURLToPath(new URL("../../../node_modules", import.meta.url));
const node = (script) =>
  `NODE_PATH='${modules}' node - "$D/ingest/log" <<'END'\nconst path = process.argv[2];\n${script}\nEND`;
const pino = (setUp) =>
  node(`const pino = require("pino"); const log = ${setUp};
    log.info("one"); log.child({ status: 200 }).warn({ status: 404 }, "two"); log.error(new Error("three"));
    log.info({ status: 404, type: "Not A Type" }, "four");`);
const winston = (options) =>
  node(`const { createLogger, format, transports } = require("winston");
    const log = createLogger({ ${options} transports: [new transports.File({ filename: path })] });
    log.info("one"); log.warn("two", { status: 404 }); log.error("three"); log.info("four");`);
const python = (setUp) => `python3 - "$D/ingest/log" <<'END'
import logging, logging.handlers, sys
path = sys.argv[1]
logging.basicConfig(level=logging.INFO, ${setUp})
logging.info("one"); logging.warning('two "status":404'); logging.error("three"); logging.info("four")
END`;

const loggers = {
  pino: pino("pino(pino.destination(path))"),
  "pino, buffered, with mkdir and fsync": pino(
    "pino(pino.destination({ dest: path, sync: false, mkdir: true, fsync: true }))",
  ),
  "pino, through its transport": pino(
    'pino({ transport: { target: require.resolve("pino/file"), options: { destination: path } } })',
  ),
  winston: winston(""),
  "winston, in colour": winston("format: format.combine(format.colorize(), format.simple()),"),
  Python: python("filename=path"),
  "Python, in mode w": python('filename=path, filemode="w", format="%(asctime)s %(name)s %(levelname)s %(message)s"'),
  "Python, watching its file": python("handlers=[logging.handlers.WatchedFileHandler(path)]"),
  "Python, set to rotate": python("handlers=[logging.handlers.RotatingFileHandler(path, maxBytes=10, backupCount=2)]"),
  "Python, with a rotation by time that is due": python(
    'handlers=[(lambda h: setattr(h, "rolloverAt", 1e9) or h)(logging.handlers.TimedRotatingFileHandler(path, backupCount=1))]',
  ),
};

test.each(Object.entries(loggers))("%s keeps every record in ingest/log", async (_, script) => {
  const journal = await newJournal(mount());
  expect(await journal.run(`exec 2>&1\n${script}`)).toBe("");
  const entries = await journal.verifiedEntries();
  expect(entries.map(({ subjects, status, summary }) => [subjects.join(), status, JSON.stringify(summary)])).toEqual([
    ["level:info", null, expect.stringContaining("one")],
    ["level:warn", null, expect.stringMatching(/two.*404|404.*two/)],
    ["level:error", "error", expect.stringContaining("three")],
    ["level:info", null, expect.stringContaining("four")],
  ]);
  expect(await journal.refusals()).toEqual([]);
});

test.each(["", "maxFiles: 2", "maxFiles: 2, tailable: true"])(
  "winston rotates, and loses nothing (%s)",
  async (options) => {
    const journal = await newJournal(mount());
    await journal.run(
      node(`const { createLogger, transports } = require("winston");
    const file = new transports.File({ filename: path, maxsize: 10, ${options} });
    const log = createLogger({ transports: [file] });
    let count = 0;
    file.on("open", () => count < 5 && setTimeout(() => log.info(String(count++)), 20));`),
    );
    expect((await journal.verifiedEntries()).map(({ summary }) => summary.message).join("")).toBe("01234");
  },
);

test("rotating ingest/log by hand changes nothing, and no other name can be made or moved", async () => {
  const journal = await newJournal(mount());
  const output = await journal.run(`cd "$D/ingest"; before=$(ls)
    exec 3>> log; mv log log.1; echo one >&3; echo two > log; echo three >> log-2026-05-11T08-01-00.000
    [ "$(ls)" = "$before" ] && [ ! -e log.1 ] && echo unchanged
    for command in "mv log logs" "mv log mcp" "mv log ../log.1" "mv mcp log.1" "mv ../entries log.1" "touch log.1.gz" "touch ../log1"
    do (LC_ALL=C $command 2>&1 || true) | grep -c "not permitted"; done
    mv log log.2; until [ -e log ]; do sleep 0.1; done`);
  expect(output).toBe(`unchanged\n${"1\n".repeat(7)}`);
  expect((await journal.verifiedEntries()).map(({ summary }) => summary.message)).toEqual(["one", "two", "three"]);
});

test("winston keeps every record in entries, though one has a status of 404", async () => {
  const journal = await newJournal(mount());
  await journal.run(winston('defaultMeta: { type: "app" },').replace("$D/ingest/log", "$E"));
  expect((await journal.verifiedEntries()).map(({ summary }) => summary.status)).toEqual([
    undefined,
    404,
    undefined,
    undefined,
  ]);
});

test("ingest/log goes on after a line that is too long for an entry, or is not JSON, or is not UTF-8", async () => {
  const journal = await newJournal(mount());
  await journal.run(String.raw`{
    printf '{"level":50,"msg":"'; head -c 33M /dev/zero | tr '\0' x; printf '"}\n{\ncaf\xe9\n{"level":30}\n'
  } >> "$D/ingest/log"`);
  const entries = await journal.verifiedEntries();
  expect(entries).toHaveLength(12);
  expect(entries[0].status).toBe("error");
  expect(entries.slice(-3).map(({ summary }) => summary)).toEqual([
    { message: "{" },
    { message: "café", encoding: "latin1" },
    { level: 30 },
  ]);
});

const log = '{"level":30,"time":1778486460123,"pid":7,"msg":"served","status":404}\n\x1b[31mERROR\x1b[0m boom\n{oops\n';

describe("a log from the command line", () => {
  const sh = (script) => run(mount(), `id=$(journal new); printf '%s' '${log}' > app.log\n${script}`);

  test("is found by level and by text, and reads well", async () => {
    const output = await sh(`journal append $id --ingest log < app.log > /dev/null
      journal append $id --ingest log < /dev/null
      journal find --journal $id -s level:info --json | jq .seq
      journal find --journal $id --status error --json | jq .seq
      journal grep -c boom --journal $id
      journal show $id; journal cat $id --timeline`);
    expect(output).toMatch(/^1\n2\n1\n/);
    for (const row of [/ info {2}served {2}status=404\n/g, / error {2}ERROR boom {2}error\n/g, / log {2}\{oops\n/g])
      expect(output.match(row), output).toHaveLength(2);
  });

  test("can be a run's output", async () => {
    const output = await sh(`journal run --id logged --ingest log -- cat app.log > /dev/null; journal cat logged`);
    const entries = parseLines(output).filter(({ type }) => !/^(?:run|journal)\./.test(type));
    expect(entries.map(({ type, status }) => `${type} ${status}`)).toEqual(["log null", "log error", "log null"]);
  });
});

describe("a log over HTTP", () => {
  const server = useServer();
  const post = (id, body, headers = {}) =>
    server.fetch(`/v1/journals/${id}/entries?ingest=log`, {
      method: "POST",
      body,
      headers: { "idempotency-key": "k", ...headers },
    });

  test("is stored once, packed or plain", async () => {
    const id = await journalWith(server.client);
    expect(await (await post(id, gzipSync(log), { "content-encoding": "gzip" })).json()).toMatchObject({ count: 3 });
    expect(await (await post(id, log)).json()).toMatchObject({ count: 3, idempotent: true });
    expect(await entriesOf(server.client, id)).toMatchObject([
      { occurred_at: "2026-05-11T08:01:00.123Z", status: null, summary: { status: 404 } },
      { status: "error" },
      { summary: { message: "{oops" } },
    ]);
  });

  test("is the remedy for text that is sent as entries", async () => {
    const request = { method: "POST", body: "hello\n", headers: { "idempotency-key": "k" } };
    const reply = await server.fetch(`/v1/journals/${await journalWith(server.client)}/entries`, request);
    expect((await reply.json()).error.message).toContain("add ?ingest=log");
  });

  test("is held to the limits of a request", async () => {
    const id = await journalWith(server.client);
    for (const body of ["a\n".repeat(501), "\n".repeat(1_000_000), "x".repeat(9 * 1024 * 1024)])
      expect((await post(id, body)).status).toBe(413);
    expect(await entriesOf(server.client, id)).toEqual([]);
  });
});
