// What a real bucket adds to a place for bytes: rights, versions, locks, and connections that do not last.
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { type S3Server, startS3Server } from "../../scripts/s3-server.js";
import { S3Backend } from "../../src/blobs/s3-backend.js";
import { uploadAttachment } from "../../src/client/upload-attachment.js";
import { append, bytesOf, caller, journalWith, openStore } from "../support/store.js";

const manual = readFileSync(new URL("../../docs/artifacts.md", import.meta.url), "utf8");
const documentedPolicy = /```json\n(.*?)```/s.exec(manual)[1];
const threeRights = (action) => /:(Get|Put|Delete)Object$/.test(action);

let s3: S3Server;
let usersEnv: Record<string, string>;
beforeAll(async () => {
  s3 = await startS3Server();
  usersEnv = await s3.addUser("limited");
}, 180_000);
afterAll(() => s3?.stop());

function useEnv(env) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value as string);
}

/** A store in a bucket of its own, used by someone who has the documented rights that `keeps` picks, and no others. */
async function storeInBucket({ keeps = (_action) => true, versioned = false, locking = false } = {}) {
  const Bucket = `bucket-${randomBytes(4).toString("hex")}`;
  await s3.owner.createBucket({ Bucket, ...(locking && { ObjectLockEnabledForBucket: true }) });
  const setVersioning = (Status) => s3.owner.putBucketVersioning({ Bucket, VersioningConfiguration: { Status } });
  if (versioned) await setVersioning("Enabled");
  const allow = (picks) => {
    const policy = JSON.parse(documentedPolicy.replaceAll("BUCKET", Bucket).replace("PREFIX", "blobs"));
    const Principal = { AWS: ["arn:aws:iam:::user/limited"] };
    const statements = policy.Statement.map((each) => ({ ...each, Principal, Action: each.Action.filter(picks) }));
    const Statement = statements.filter(({ Action }) => Action.length > 0);
    return s3.owner.putBucketPolicy({ Bucket, Policy: JSON.stringify({ ...policy, Statement }) });
  };
  await allow(keeps);
  // Ceph lets only an object's owner put a hold on it.
  useEnv(locking ? s3.env : usersEnv);
  const store = await openStore("SQLite", { artifacts: `s3://${Bucket}/blobs` });
  onTestFinished(() => store.close());
  const attach = async (size = 9) => {
    const bytes = randomBytes(size);
    const ref = await uploadAttachment(store.api, "out", bytes);
    const id = await journalWith(store.api, { type: "a", artifacts: [ref] });
    const [row] = await store.sql("select blob_id from journal_artifacts where artifact_hash = ?", ref.hash);
    return { id, ref, bytes, object: { Bucket, Key: `blobs/${row.blob_id}` } };
  };
  const left = async () => {
    const { Versions = [], DeleteMarkers = [] } = await s3.owner.listObjectVersions({ Bucket });
    const { Uploads = [] } = await s3.owner.listMultipartUploads({ Bucket });
    return [...Versions, ...DeleteMarkers, ...Uploads].map(({ Key }) => Key);
  };
  const verify = (id, api = store.api) => api.verify(id, { scopes: ["artifacts"] });
  return { store, Bucket, allow, setVersioning, attach, left, verify };
}

describe("rights", () => {
  test.each([
    ["the documented policy", {}],
    ["the documented policy and versions", { versioned: true }],
    ["only get, put and delete", { keeps: threeRights }],
    ["no right to delete versions, on a bucket without any", { keeps: (action) => !action.endsWith("ObjectVersion") }],
  ])("with %s, artifacts are stored, read, verified and deleted", async (_, bucket) => {
    const { store, attach, left, verify } = await storeInBucket(bucket);
    const { id, bytes } = await attach(9_000_000);
    expect((await bytesOf(store.api.readArtifact(id, 1, "out"))).equals(bytes)).toBe(true);
    expect(await verify(id)).toMatchObject({ ok: true });
    await store.admin.deleteJournal(id);
    expect(await left()).toEqual([]);
  });

  test.each([
    ["with", () => true, /missing or damaged/],
    ["without", threeRights, /either they are missing, or the credentials may not read them/],
  ])("%s the right to list, a missing key is reported, refused and mended", async (_, keeps, message) => {
    const { store, attach, verify } = await storeInBucket({ keeps });
    const { id, ref, bytes, object } = await attach();
    await s3.owner.deleteObject(object);
    expect(await verify(id)).toMatchObject({
      hash_chain_ok: true,
      problems: [{ kind: "artifact_unavailable", message: expect.stringMatching(message) }],
    });
    await expect(append(store.api, id, { type: "b", artifacts: [ref] })).rejects.toThrow("upload sha256:");
    await uploadAttachment(store.api, "out", bytes);
    expect(await verify(id)).toMatchObject({ ok: true });
    expect(await store.admin.collectGarbage()).toMatchObject({ blobs: 1, failures: [] });
  });

  test("without the right to list, bytes are read and deleted after the prefix has changed", async () => {
    const { store, Bucket, attach, left, verify } = await storeInBucket({ keeps: threeRights });
    const { id } = await attach();
    const changed = await store.openAnother({ artifacts: `s3://${Bucket}/blobs/new` });
    expect(await verify(id, changed.as(caller()))).toMatchObject({ ok: true });
    await changed.admin("local").deleteJournal(id);
    expect(await left()).toEqual([]);
  });

  test.each([
    ["AWS_SECRET_ACCESS_KEY", "SignatureDoesNotMatch"],
    ["AWS_ACCESS_KEY_ID", "InvalidAccessKeyId"],
  ])("a wrong %s is not taken for lost bytes", async (variable, code) => {
    const { store, attach, verify } = await storeInBucket({ keeps: threeRights });
    const { id, ref } = await attach();
    useEnv({ [variable]: "wrong" });
    const api = (await store.openAnother()).as(caller());
    const failure = { code: "unavailable", message: expect.stringContaining(code) };
    await expect(verify(id, api)).rejects.toMatchObject(failure);
    await expect(append(api, id, { type: "b", artifacts: [ref] })).rejects.toMatchObject(failure);
  });

  test("neither bytes that are listed but may not be read, nor a missing bucket, are taken for lost", async () => {
    const { Bucket, allow } = await storeInBucket();
    await s3.owner.putObject({ Bucket, Key: "blobs/one", Body: "bytes" });
    await allow((action) => action !== "s3:GetObject");
    await expect(new S3Backend(`s3://${Bucket}/blobs`).sizeOf("one")).rejects.toThrow("are in S3, but");
    await expect(new S3Backend("s3://no-such-bucket").sizeOf("one")).rejects.toThrow("NoSuchBucket");
  });
});

test("a command that uses S3 prints nothing of the SDK's", () => {
  const module = new URL("../../src/blobs/s3-backend.ts", import.meta.url);
  const script = `new (await import("${module}")).S3Backend("s3://journal")`;
  const words = ["--import=tsx", "--input-type=module", "-e", script];
  expect(spawnSync(process.execPath, words, { env: s3.env, encoding: "utf8" })).toMatchObject({
    status: 0,
    stderr: "",
  });
});

describe("versions", () => {
  test.each(["Enabled", "Suspended"])("retention leaves no version, marker or part (%s)", async (status) => {
    const { store, Bucket, setVersioning, left } = await storeInBucket();
    const { journal_id: id } = await store.api.createJournal({ retention: { keep_artifacts_for: "1s" } });
    await append(store.api, id, { type: "a", artifacts: [await uploadAttachment(store.api, "out", randomBytes(9))] });
    await store.api.closeJournal(id);
    const object = { Bucket, Key: (await left())[0] };
    await setVersioning("Enabled");
    await s3.owner.putObject({ ...object, Body: "a second version" });
    await s3.owner.deleteObject(object);
    await s3.owner.createMultipartUpload(object);
    await s3.owner.putObject({ Bucket, Key: `${object.Key}.other`, Body: "not ours" });
    await setVersioning(status);
    await expect.poll(async () => (await store.admin.collectGarbage()).blobs).toBe(1);
    expect(await left()).toEqual([`${object.Key}.other`]);
  });

  test.each(["s3:ListBucketVersions", "s3:DeleteObjectVersion"])("without %s, deletion says so", async (right) => {
    const keeps = (action) => action !== right;
    const { store, allow, attach, left } = await storeInBucket({ keeps, versioned: true });
    const { id } = await attach();
    await expect(store.admin.deleteJournal(id)).rejects.toThrow(new RegExp(`is still stored .*${right}`));
    const stillStored = { blobs: 0, failures: [expect.stringContaining(right)] };
    for (const admin of [store.admin, store.admin, (await store.openAnother()).admin("local")])
      expect(await admin.collectGarbage()).toMatchObject(stillStored);
    await allow(() => true);
    expect(await store.admin.collectGarbage()).toMatchObject({ blobs: 1, failures: [] });
    expect((await left()).filter((key) => key !== "blobs/versioning-probe")).toEqual([]);
  });
});

describe("connections", () => {
  const silenceMs = 1000;
  const bytes = randomBytes(24_000_000);
  beforeAll(() => s3.owner.putObject({ Bucket: s3.bucket, Key: "large", Body: bytes }));

  /** Starts a download through a relay that can drop its connections, or fall silent. */
  async function download() {
    const sockets: Socket[] = [];
    let isSilent = false;
    const relay = createServer((client) => {
      const server = connect(Number(new URL(s3.env.AWS_ENDPOINT_URL).port), "127.0.0.1");
      sockets.push(...[client, server].map((socket) => socket.on("error", () => {})));
      if (!isSilent) client.pipe(server).pipe(client);
    }).listen(0, "127.0.0.1");
    await once(relay, "listening");
    const drop = () => {
      for (const socket of sockets) socket.destroy();
    };
    const silence = () => {
      isSilent = true;
      for (const socket of sockets) socket.unpipe();
    };
    onTestFinished(() => {
      drop();
      relay.close();
    });
    useEnv({ ...s3.env, AWS_ENDPOINT_URL: `http://127.0.0.1:${(relay.address() as { port: number }).port}` });
    const chunks = new S3Backend(`s3://${s3.bucket}`, silenceMs).get("large", 5, bytes.length);
    const { value: first } = await chunks.next();
    return { drop, silence, finish: async () => Buffer.concat([first, await bytesOf(chunks)]) };
  }

  test.each(["we drop", "the server drops"])("a paused reader gets all, though %s the connection", async (who) => {
    const { drop, finish } = await download();
    if (who === "we drop") await sleep(2 * silenceMs);
    else drop();
    expect((await finish()).equals(bytes.subarray(5))).toBe(true);
  });

  test.each([0, 2 * silenceMs])("a server that falls silent times out, after a pause of %d ms", async (pauseMs) => {
    const { silence, finish } = await download();
    silence();
    await sleep(pauseMs);
    await expect(finish()).rejects.toMatchObject({ code: "unavailable" });
  });
});

test("a version under Object Lock is reported, holds up no other, and goes once it is free", async () => {
  const { store, attach, left } = await storeInBucket({ locking: true });
  const both = [await attach(), await attach()];
  const [locked, free] = both.sort((a, b) => (a.object.Key < b.object.Key ? -1 : 1));
  const hold = (Status) => s3.owner.putObjectLegalHold({ ...locked.object, LegalHold: { Status } });
  await hold("ON");
  const refusal = new RegExp(`1 of the deleted artifacts .*${locked.object.Key} is still stored \\(Object Lock`);
  for (const { id } of [locked, free]) await expect(store.admin.deleteJournal(id)).rejects.toThrow(refusal);
  expect(await store.admin.collectGarbage()).toMatchObject({ blobs: 0, failures: [expect.stringMatching(refusal)] });
  expect(await left()).toEqual([locked.object.Key]);
  await hold("OFF");
  expect(await store.admin.collectGarbage()).toMatchObject({ blobs: 1, failures: [] });
  expect(await left()).toEqual([]);
});
