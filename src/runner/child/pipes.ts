import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasProc } from "../../store/proc-folder.js";

export interface Pipe {
  readFd: number;
  writeFd: number;
}

/** Its innermost shell holds a pipe as descriptor 4 and another as 5, prints its id, and waits to be let go. */
const holdTwoPipes =
  'exec 3<&0; : | { exec 4<&0; : | { exec 5<&0; read -r pid rest < /proc/self/stat; echo "$pid"; read -r rest <&3; }; }';

/**
 * Real pipes, borrowed from a shell. What Node calls a pipe is a socket, which cannot be opened as /dev/stdout. A named
 * pipe can, but opening it as /dev/stdin would wait for ever once its writer had left.
 */
export async function makePipes(): Promise<{ input: Pipe; output: Pipe }> {
  if (!hasProc) return makeNamedPipes();
  const shell = spawn("/bin/sh", ["-c", holdTwoPipes], { env: {}, stdio: ["pipe", "pipe", "ignore"], detached: true });
  await once(shell, "spawn");
  try {
    for await (const line of shell.stdout) {
      const folder = `/proc/${Number(line)}/fd`;
      return { input: openEnds(`${folder}/5`), output: openEnds(`${folder}/4`) };
    }
    throw new Error("/bin/sh made no pipes");
  } finally {
    shell.stdin.destroy();
  }
}

/** Without /proc a shell's pipes cannot be borrowed. Nor is /dev/stdin then a link that opens a pipe anew. */
function makeNamedPipes(): { input: Pipe; output: Pipe } {
  const folder = mkdtempSync(join(tmpdir(), "journalfs-"));
  try {
    const [input, output] = [join(folder, "input"), join(folder, "output")];
    execFileSync("mkfifo", [input, output]);
    return { input: openNamedPipe(input), output: openNamedPipe(output) };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function openNamedPipe(path: string): Pipe {
  // Opening either end waits until the other is open.
  const bothEnds = openSync(path, constants.O_RDWR);
  try {
    return openEnds(path);
  } finally {
    closeSync(bothEnds);
  }
}

function openEnds(path: string): Pipe {
  return { readFd: openSync(path, constants.O_RDONLY), writeFd: openSync(path, constants.O_WRONLY) };
}
