import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import type { ErrorListener } from "./responder.js";

/** Appends a newline to each file that a line of its input names, and then answers with one. It ends with its input. */
const script = 'while read -r path; do echo >> "$1$path"; echo; done';

/**
 * Writes blank lines to files of the daemon's own mount, from a shell that starts when it is first needed. A thread
 * cannot do this: if the daemon were killed while that thread waited for the daemon's reply, neither could exit.
 */
export class BlankWriter {
  readonly #dir: string;
  readonly #onError: ErrorListener;
  #shell: ChildProcessByStdio<Writable, Readable, null> | undefined;
  #onAnswer: (() => void) | undefined;

  constructor(dir: string, onError: ErrorListener) {
    this.#dir = dir;
    this.#onError = onError;
  }

  get pid(): number | undefined {
    return this.#shell?.pid;
  }

  /** Resolves when the write was tried. Await it before the next. */
  writeTo(path: string): Promise<void> {
    return new Promise((resolve) => {
      this.#onAnswer = resolve;
      this.#shell ??= this.#start();
      this.#shell.stdin.write(`${path}\n`);
    });
  }

  stop(): void {
    this.#shell?.kill("SIGKILL");
  }

  #start(): ChildProcessByStdio<Writable, Readable, null> {
    // It is detached so that a terminal's signals, which are meant for the daemon or its command, pass it by.
    const shell = spawn("/bin/sh", ["-c", script, "journalfs-notify", this.#dir], {
      stdio: ["pipe", "pipe", "ignore"],
      cwd: "/",
      env: {},
      detached: true,
    });
    shell.on("error", this.#onError);
    // A write to a shell that has ended fails, and its end is dealt with below.
    shell.stdin.on("error", () => {});
    shell.stdout.on("data", () => this.#onAnswer?.());
    shell.on("close", () => {
      this.#shell = undefined;
      this.#onAnswer?.();
    });
    return shell;
  }
}
