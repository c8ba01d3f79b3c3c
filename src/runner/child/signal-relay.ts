import { hasProc } from "../../store/proc-folder.js";
import { wasStartedByNohup } from "./inheritance.js";
import { hasTerminal, isInForeground, stateOf } from "./job-state.js";
import { childrenOf } from "./process-tree.js";
import type { Tracer } from "./tracer.js";

/** The signals that would end this process, and that people and programs send on purpose. */
export const relayedSignals = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM"] as const;
const fromKeyboard: readonly string[] = ["SIGINT", "SIGQUIT", "SIGTSTP"];
const retryMs = 10;
/** Without /proc, each look starts a process. */
const stopPollMs = hasProc ? 50 : 300;

/**
 * Passes signals on to the command, and keeps them from ending this process before it has closed the record. When the
 * command stops, so does this process, since it is the one that the shell watches.
 */
export class SignalRelay {
  #target: { pid: number; depth: number } | "ended" | undefined;
  #tracer: Tracer | undefined;
  #wasAskedToStop = false;
  #stopPoll: NodeJS.Timeout | undefined;
  #signalledAtMs = Number.NEGATIVE_INFINITY;

  constructor() {
    for (const signal of relayedSignals) process.on(signal, () => this.#receive(signal));
  }

  /** When the last signal came, by `performance.now()`. */
  get signalledAtMs(): number {
    return this.#signalledAtMs;
  }

  /** The command is `depth` generations below `pid`. */
  aimAt(pid: number, depth: number, tracer?: Tracer): void {
    this.#tracer = tracer;
    this.#target = { pid, depth };
    // Unless we watch for the command's stop, a request to stop our process group stops us at once.
    const watchesStops = hasProc || (hasTerminal() && stateOf(process.pid) !== undefined);
    if (!watchesStops) return;
    process.on("SIGTSTP", this.#onStopRequest);
    this.#stopPoll = setInterval(() => this.#stopWithCommand(), stopPollMs).unref();
  }

  end(): void {
    this.#target = "ended";
    process.off("SIGTSTP", this.#onStopRequest);
    clearInterval(this.#stopPoll);
  }

  /** Waits for the command if it has not started yet. */
  send(signal: NodeJS.Signals): void {
    if (this.#target === "ended") return;
    const pid = this.#commandPid();
    try {
      if (pid === undefined) setTimeout(() => this.send(signal), retryMs).unref();
      else process.kill(pid, signal);
    } catch {
      // It has just exited.
    }
  }

  #receive(signal: NodeJS.Signals): void {
    if (signal === "SIGHUP" && wasStartedByNohup) return;
    this.#signalledAtMs = performance.now();
    // A terminal has sent these to the command too, since it is in our process group.
    const hasGotIt = fromKeyboard.includes(signal) && this.#target !== undefined && isInForeground();
    if (!hasGotIt) this.send(signal);
  }

  /** The command may ignore the request, or first put the terminal in order. */
  readonly #onStopRequest = (): void => {
    this.#wasAskedToStop = true;
    this.#receive("SIGTSTP");
  };

  #stopWithCommand(): void {
    const pid = this.#commandPid();
    if (pid === undefined || !this.#isHalted(pid)) return;
    // Whoever stops the command alone, away from a terminal, would not know to wake this process too.
    if (!this.#wasAskedToStop && !isInForeground()) return;
    if (this.#tracer && !this.#tracer.takeStop(pid)) return;
    this.#wasAskedToStop = false;
    process.off("SIGTSTP", this.#onStopRequest);
    // This call returns once we have been continued.
    process.kill(process.pid, "SIGTSTP");
    process.on("SIGTSTP", this.#onStopRequest);
    if (this.#isHalted(pid)) this.send("SIGCONT");
  }

  #isHalted(pid: number): boolean {
    return stateOf(pid) === (this.#tracer ? "t" : "T");
  }

  #commandPid(): number | undefined {
    if (typeof this.#target !== "object") return undefined;
    while (this.#target.depth > 0) {
      const pid: number | undefined = childrenOf(this.#target.pid).find((child) => child !== this.#tracer?.pid);
      if (pid === undefined) return undefined;
      this.#target = { pid, depth: this.#target.depth - 1 };
    }
    return this.#target.pid;
  }
}
