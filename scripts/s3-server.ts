// A real S3 server for tests: Ceph's gateway, on a cluster of one node in a scratch folder. Debian has it on every architecture.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { S3 } from "@aws-sdk/client-s3";
import { freePort } from "./mariadb.js";

export interface S3Server {
  /** The variables that point the AWS client at it. */
  env: Record<string, string>;
  bucket: string;
  /** A client of the user who owns the bucket. */
  owner: S3;
  /** Makes a user who has no rights until a bucket's policy gives some, and gives that user's variables. */
  addUser(name: string): Promise<Record<string, string>>;
  stop(): Promise<void>;
}

export async function startS3Server(): Promise<S3Server> {
  const folder = mkdtempSync(join(tmpdir(), "journalfs-s3-"));
  const [monitorPort, port] = [await freePort(), await freePort()];
  const settings = {
    fsid: randomUUID(),
    mon_host: `[v2:127.0.0.1:${monitorPort}]`,
    public_network: "127.0.0.0/8",
    public_addr: "127.0.0.1",
    ms_bind_msgr1: false,
    ms_mon_client_mode: "crc",
    ...Object.fromEntries(["cluster", "service", "client"].map((peer) => [`auth_${peer}_required`, "none"])),
    run_dir: folder,
    log_file: `${folder}/$name.log`,
    mon_cluster_log_file: `${folder}/cluster.log`,
    admin_socket: "",
    mon_data: `${folder}/monitor`,
    mon_data_avail_crit: 0,
    paxos_propose_interval: 0.02,
    osd_data: `${folder}/objects`,
    osd_objectstore: "memstore",
    osd_pool_default_size: 1,
    osd_pool_default_pg_num: 1,
    osd_crush_chooseleaf_type: 0,
    rgw_data: folder,
    rgw_rados_pool_pg_num_min: 1,
    rgw_frontends: `beast endpoint=127.0.0.1:${port}`,
  };
  writeFileSync(
    `${folder}/ceph.conf`,
    `[global]\n${Object.entries(settings)
      .map(([name, value]) => `${name} = "${value}"\n`)
      .join("")}`,
  );
  mkdirSync(settings.osd_data);

  const env = { ...process.env, CEPH_CONF: `${folder}/ceph.conf` };
  const run = (command: string, ...args: string[]) => promisify(execFile)(command, args, { env, timeout: 60_000 });
  const daemons: ChildProcess[] = [];
  const start = (command: string, ...args: string[]) =>
    daemons.push(spawn(command, ["-f", ...args], { env, stdio: "ignore" }));
  const stop = async (): Promise<void> => {
    await Promise.all(daemons.map((daemon) => daemon.kill("SIGKILL") && once(daemon, "exit")));
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    await run("monmaptool", "--create", "--fsid", settings.fsid, "--addv", "a", settings.mon_host, `${folder}/monmap`);
    await run("ceph-mon", "-i", "a", "--mkfs", "--monmap", `${folder}/monmap`);
    start("ceph-mon", "-i", "a", "--public-addr", `v2:127.0.0.1:${monitorPort}`);
    await run("ceph", "osd", "create");
    await run("ceph-osd", "-i", "0", "--mkfs");
    start("ceph-osd", "-i", "0");
    const endpoint = `http://127.0.0.1:${port}`;
    const addUser = async (name: string) => {
      const secret = randomUUID();
      const user = [`--uid=${name}`, `--display-name=${name}`, `--access-key=${name}`, `--secret=${secret}`];
      await run("radosgw-admin", "user", "create", ...user);
      return {
        AWS_ENDPOINT_URL: endpoint,
        AWS_REGION: "us-east-1",
        AWS_ACCESS_KEY_ID: name,
        AWS_SECRET_ACCESS_KEY: secret,
        AWS_EC2_METADATA_DISABLED: "true",
      };
    };
    const ownersEnv = await addUser("test");
    start("radosgw");
    for (let tries = 0; !(await fetch(endpoint).catch(() => false)) && tries < 600; tries++) await sleep(100);
    const credentials = { accessKeyId: "test", secretAccessKey: ownersEnv.AWS_SECRET_ACCESS_KEY };
    const owner = new S3({ endpoint, credentials, region: "us-east-1", forcePathStyle: true });
    await owner.createBucket({ Bucket: "journal" });
    return { env: ownersEnv, bucket: "journal", owner, addUser, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
