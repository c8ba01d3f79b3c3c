import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "../mariadb.js";
import { sampleLine } from "./sample-entry.js";

export interface Redis {
  /** Entries a second that XADD commits to a stream. */
  appendRate(load: { entries: number; clients: number; pipeline: number }): number;
  stop(): Promise<void>;
}

/** A Redis of our own on loopback, which syncs its log before each reply. */
export async function startRedis(): Promise<Redis> {
  const dir = await mkdtemp(join(tmpdir(), "journalfs-redis-"));
  const port = String(await freePort());
  const settings = { bind: "127.0.0.1", port, dir, save: "", appendonly: "yes", appendfsync: "always" };
  const flags = Object.entries({ ...settings, "auto-aof-rewrite-percentage": "0" });
  // redis-server is a link to this program, which is installed without a system service.
  const server = spawn(
    "redis-check-rdb",
    flags.flatMap(([name, value]) => [`--${name}`, value]),
    { argv0: "redis-server", stdio: ["ignore", "pipe", "inherit"] },
  );
  const exited = once(server, "close");
  await new Promise((resolve, reject) => {
    let log = "";
    server.stdout.on("data", (chunk) => {
      log += chunk;
      if (log.includes("Ready to accept connections")) resolve(undefined);
    });
    exited.then(() => reject(new Error(`Redis did not start:\n${log}`)), reject);
  });

  const call = (tool: string, ...args: (string | number)[]): string =>
    execFileSync(tool, ["-h", settings.bind, "-p", port, ...args.map(String)], { encoding: "utf8" });
  return {
    appendRate({ entries, clients, pipeline }) {
      const load = ["-q", "-n", entries, "-c", clients, "-P", pipeline];
      const report = call("redis-benchmark", ...load, "XADD", "journal", "*", "entry", sampleLine(1).trimEnd());
      const rate = Number(/([\d.]+) requests per second/.exec(report)?.[1]);
      const stored = Number(call("redis-cli", "XLEN", "journal"));
      if (!(rate > 0 && stored >= entries)) throw new Error(`Redis stored ${stored} of ${entries} entries:\n${report}`);
      call("redis-cli", "DEL", "journal");
      return rate;
    },
    async stop() {
      server.kill();
      await exited;
      await rm(dir, { recursive: true });
    },
  };
}
