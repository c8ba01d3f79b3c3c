import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { createWorkspace, journalBin, type Workspace } from "./mount.js";

export interface ServerProcess {
  url: string;
  pid: number;
  log(): string;
  /** Resolves with the exit code. */
  kill(signal?: NodeJS.Signals): Promise<number | null>;
}

/** `journal serve`, on the store that `env` names. */
export async function startServer(env: NodeJS.ProcessEnv, port = 0): Promise<ServerProcess> {
  const server = spawn(process.execPath, [journalBin, "serve", "--listen", `127.0.0.1:${port}`], {
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(server, "close").then(([code]) => code as number | null);
  let log = "";
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(server.stderr).on("line", (line) => {
      log += `${line}\n`;
      if (line.includes('"msg":"listening"')) resolve(JSON.parse(line).url);
    });
    exited.then(() => reject(new Error(`journal serve did not start: ${log}`)));
  });
  const kill = (signal: NodeJS.Signals = "SIGTERM") => {
    server.kill(signal);
    return exited;
  };
  return { url, pid: server.pid as number, log: () => log, kill };
}

export interface Served extends Workspace {
  server: ServerProcess;
  /** The variables that point a client at the server, as its admin. */
  clientEnv: { JOURNAL_SERVER: string; JOURNAL_TOKEN: string };
}

/** A scratch store with a server in front. Its `sh` reaches the store directly. */
export async function startServed(env: Record<string, string> = {}): Promise<Served> {
  const workspace = createWorkspace({ env });
  const made = await workspace.sh(
    `${env.JOURNAL_DB ? "journal admin keys init;" : ""} journal token create --permission admin`,
  );
  const served: Served = {
    ...workspace,
    server: await startServer(workspace.env),
    get clientEnv() {
      return { JOURNAL_SERVER: served.server.url, JOURNAL_TOKEN: made.stdout.trim() };
    },
    stop: () => served.server.kill().then(workspace.stop),
  };
  return served;
}
