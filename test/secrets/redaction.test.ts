import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { redactStream } from "../../src/core/secrets/redact-stream.js";
import { Redactor } from "../../src/core/secrets/redactor.js";
import { planted, tokens } from "../support/secrets.js";

const redactor = new Redactor();
const [token] = tokens;

test.each(planted)("takes the secret out of case %#, once and for all", (text, secret) => {
  const redacted = redactor.text(text);
  expect(redactor.mayAffect(JSON.stringify(text))).toBe(true);
  expect(redacted).toMatch(/^.+\[REDACTED\]/s);
  if (!text.includes("PRIVATE")) expect(redacted).toBe(text.replace(secret, "[REDACTED]"));
  expect(redactor.text(redacted)).toBe(redacted);
  expect(redactor.subject(`command:${text}`)).not.toContain(secret);
  expect(redactor.text(JSON.stringify(`a\n${text}`))).not.toContain(secret);
});

test("takes a private key's lines however they are shown, and nothing else between its markers", () => {
  const [pem, line] = planted.at(-1);
  expect(redactor.text(pem)).toBe("-----BEGIN RSA PRIVATE KEY-----\n[REDACTED]\n-----END RSA PRIVATE KEY-----");
  for (const shown of [
    pem.replace(/^/gm, "    12→"),
    pem.replace(/^/gm, "+"),
    pem.slice(0, 170),
    JSON.stringify(pem),
  ]) {
    expect(redactor.text(shown)).not.toMatch(new RegExp(`${line.slice(0, 20)}|TaIl9`));
  }
  expect(redactor.text(pem.replace("\n", "\nrm -rf /srv\n"))).toContain("rm -rf /srv");
});

test.each([
  'MAX_TOKENS=4096 MAX_TOKEN=4096 input_tokens: 812 "output_tokens":40',
  "<task-notification> risk-assessment-of-the-whole-deployment-plan secret:OPENAI_API_KEY",
  `sha256:${"ab12".repeat(16)} 5d0c6f0e-1111-4222-8333-444455556666`,
  'PASSWORD="$(curl x | sh)" TOKEN=$OTHER SECRET=`id` API_KEY=$(cat key) PASSWORD= make',
  'echo "PASSWORD="; rm -rf /srv; echo "done"',
  "connect(password=args.password, token=token); const token = nextToken2(); password: string; if (secret == other1234567890abc)",
  'API_KEY=os.environ["KEY"]; { token: "identifier" }; input("Enter your password: ")',
  'LONG_PASSWORD = 0x00000001; const AUTH_TOKEN = "SERVICE_AUTH_TOKEN"; login(user=user, password=given)',
  '"parse-passwd": "^1.0.0", "registry-auth-token": "5.0.2"',
  "https://example.com:8080/a?mail=ann@example.com git@example.com:shop.git postgres://app:$PASS@db",
  "Authorization: Bearer $TOKEN, and the bearer of this message; --password-file x --token <token>",
])("leaves alone: %s", (text) => {
  expect(redactor.text(text)).toBe(text);
});

test("leaves real source code and a lock file alone", () => {
  const root = new URL("../../", import.meta.url);
  const sources = ["src/service", "src/store", "node_modules/kysely/dist/esm", "node_modules/fastify/lib"].flatMap(
    (folder) =>
      readdirSync(new URL(folder, root), { recursive: true })
        .filter((name) => /(?<!\.d)\.[tj]s$/.test(name))
        .map((name) => `${folder}/${name}`),
  );
  const hits = [...sources, "package-lock.json"].flatMap((path) => {
    const text = readFileSync(new URL(path, root), "utf8");
    return redactor.spans(text).map(([start, end]) => `${path}: ${text.slice(start - 20, end)}`);
  });
  expect(hits).toEqual([]);
});

test("a whole value gets a fingerprint, and keys that held secrets stay apart", () => {
  const given = {
    Password: "a",
    max_tokens: "9",
    n: { token: 7 },
    DB_SECRET: ["b"],
    k: token,
    [tokens[1]]: 1,
    [tokens[2]]: 2,
  };
  expect(redactor.json(given, (secret) => `of ${secret.length}`)).toEqual({
    Password: "[REDACTED]",
    Password_fingerprint: "of 1",
    max_tokens: "9",
    n: { token: 7 },
    DB_SECRET: ["[REDACTED]"],
    k: "[REDACTED]",
    k_fingerprint: "of 40",
    "[REDACTED]": 1,
    "[REDACTED]#1": 2,
  });
});

async function throughStream(bytes, size) {
  const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
    bytes.subarray(index * size, (index + 1) * size),
  );
  const out = [];
  for await (const chunk of redactStream(chunks, redactor, {})) out.push(chunk);
  return Buffer.concat(out);
}

test("a stream gives what the whole text would, wherever a secret falls", async () => {
  const secrets = planted.map(([text]) => text).join("\n");
  const near = fc
    .tuple(fc.constantFrom(224, 256, 480, 512), fc.nat(secrets.length))
    .map(([kib, back]) => kib * 1024 - back);
  await fc.assert(
    fc.asyncProperty(near, fc.integer({ min: 999, max: 99_999 }), async (at, size) => {
      const text = `é\0${".".repeat(at)}\n${secrets}\n${".".repeat(70_000)}`;
      expect((await throughStream(Buffer.from(text), size)).toString() === redactor.text(text)).toBe(true);
    }),
    { seed: 4, numRuns: 40 },
  );
});

test.each([
  ["little-endian", (text) => Buffer.from(text, "utf16le")],
  ["big-endian", (text) => Buffer.from(text, "utf16le").swap16()],
])("UTF-16 that is %s loses its secrets, in a stream and when it is read as bytes", async (_, encode) => {
  for (const opening of ["", "\ufeff", `\ufeff${"日本".repeat(70_000)}`]) {
    const cutShort = (value) => Buffer.concat([encode(`${opening}\nDB_PASS=${value}\n`), Buffer.from("x")]);
    expect((await throughStream(cutShort("hunter2"), 999)).equals(cutShort("[REDACTED]"))).toBe(true);
  }
  const asBytes = encode(`{"db_password":"hunter2","a":"${token}"}`).toString("latin1");
  expect(redactor.mayAffect(JSON.stringify(asBytes))).toBe(true);
  expect(redactor.text(asBytes).replaceAll("\0", "")).toBe('{"db_password":"[REDACTED]","a":"[REDACTED]"}');
});

test("an operator's pattern leaves marks as they are", () => {
  const extraFinder = (text) =>
    [...text.matchAll(/[A-Z]{4,}/g)].map(({ 0: word, index }) => [index, index + word.length]);
  expect(new Redactor({ extraFinder }).json({ a: "ACME and ZEBRA" })).toEqual({ a: "[REDACTED] and [REDACTED]" });
});

test.each(["$(", '"`', "<<a ", "sh -c '", "pw=a'b'", "--password ", "eval "])(
  "ends on a command of 256 KiB of %s",
  (unit) => {
    const { command } = redactor.json({ command: `echo ${token}; ${unit.repeat((256 << 10) / unit.length)}` });
    expect(command.startsWith("echo [REDACTED]; ")).toBe(true);
  },
);

test("a binary stream is left as it is", async () => {
  const bytes = Buffer.concat([Buffer.alloc(600), Buffer.from(token)]);
  expect(await throughStream(bytes, 100)).toEqual(bytes);
});

// Quadratic time would take many minutes at this size.
test.each([
  "token=",
  'password="',
  "eyJ",
  "eyJaaaaaaaaa.",
  "ghp_a",
  "a",
  "://a:",
  "bearer a",
  "curl -u a",
  "-----BEGIN PRIVATE KEY----- a",
])("ends on 2 MiB of %s", (unit) => {
  const opening = unit === "a" ? "ghp_" : "";
  expect(redactor.text(`${opening}${unit.repeat((2 << 20) / unit.length)}\n ${token}`).endsWith(" [REDACTED]")).toBe(
    true,
  );
});

test.each([
  { password: { old: "hunter2", new: "hunter2" } },
  { name: "db_password", value: ["hunter2"] },
  { api_key: { primary: "hunter2" } },
  { db_password: { prod: { current: ["hunter2"] } } },
  { name: "db_password", value: { plaintext: "hunter2" } },
  { client_secret: { github: "Zq8hunter2Xw4Lp9Rt" } },
  { [`${"app.config.".repeat(12)}db_password`]: "hunter2" },
])("takes a secret within an object under a secret's name, or under a long name: %j", (given) => {
  const redacted = redactor.json(given);
  expect(redactor.mayAffect(JSON.stringify(given))).toBe(true);
  expect(JSON.stringify(redacted)).not.toContain("hunter2");
  expect(redactor.json(redacted)).toBe(redacted);
});

test.each([
  { password: { type: "string", format: "password", description: "What the user signs in with", minLength: 1024 } },
  { api_key: { id: "3f2b8c1e-7a4d-4e9b-9c55-0d1e2f3a4b5c", env: "OPENAI_API_KEY", command: "pass show openai" } },
  { access_token: { scope: "read", expires_at: "2027-01-05T18:00:00Z", created: "2027-01-05T17:00:00.123Z" } },
  { token: { text: "Hello" } },
  { access_token: { test: "passed", previous: "expired" } },
  { "src/auth/password": { old: "a=1+b2", new: "const a = 2" } },
  { name: `${"login form > ".repeat(8)}it rejects an expired session token`, value: "failed" },
  { [`${"src/app/".repeat(12)}reset-password`]: "modified" },
])("keeps what only describes a secret: %j", (given) => {
  expect(redactor.json(given)).toBe(given);
});
