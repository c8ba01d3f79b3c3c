import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { hasProc } from "../../store/proc-folder.js";
import { findProgram } from "../child/find-program.js";
import { straceWords } from "./strace-words.js";

/** The first that has `--decode-pids`. */
const oldestVersion = { major: 5, minor: 15 };
const wanted = `strace ${oldestVersion.major}.${oldestVersion.minor} or later`;

/** Rejects, with the cause and what to do about it, unless a command can be traced here. */
export async function requireStrace(): Promise<void> {
  if (!hasProc) throw new Error("--trace needs Linux with /proc, and this machine has no /proc");
  if ("code" in findProgram("strace", process.env.PATH))
    throw new Error(`--trace needs ${wanted}, which is not installed: on Debian or Ubuntu, run "apt install strace"`);
  const { hasFailed, output } = await tryRunning([...straceWords("/dev/null"), "/bin/sh", "-c", ":"]);
  if (!hasFailed) return;
  const version = /version (\d+)\.(\d+)/.exec((await tryRunning(["strace", "-V"])).output);
  if (version && isTooOld(Number(version[1]), Number(version[2])))
    throw new Error(`--trace needs ${wanted}, and this is ${version[0]}: install a newer one`);
  throw new Error(
    `strace may not trace here (${output.trim().split("\n")[0]}): --trace needs ptrace, which a container's ` +
      "seccomp profile, kernel.yama.ptrace_scope above 1, or another tracer around this command can forbid",
  );
}

function isTooOld(major: number, minor: number): boolean {
  return major === oldestVersion.major ? minor < oldestVersion.minor : major < oldestVersion.major;
}

async function tryRunning([program = "", ...args]: string[]): Promise<{ hasFailed: boolean; output: string }> {
  try {
    const { stdout } = await promisify(execFile)(program, args);
    return { hasFailed: false, output: stdout };
  } catch (error) {
    const { stderr, message } = error as { stderr?: string; message: string };
    return { hasFailed: true, output: stderr || message };
  }
}
