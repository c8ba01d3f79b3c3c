import { closeSync, readlinkSync, readSync } from "node:fs";
import { Socket } from "node:net";
import type { Transform } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate as yieldToLoop } from "node:timers/promises";
import { errorCodeOf } from "../../mount/mount-point.js";
import { hasProc } from "../../store/proc-folder.js";
import { makePipes } from "./pipes.js";

/** The most that an ordinary user can make a pipe hold. */
const maxPipeBytes = 1 << 20;
/** Once our own output has failed, a command that is just finishing is still read for this long. */
const lastWordsMs = 250;

/** What became of the output that passed through us. */
export interface OutputEnd {
  /** Why it could not be passed on. A reader that has seen enough, such as head, is no failure. */
  failure?: Error;
  /** When its pipe was closed on a command that could still write. */
  cutAtMs?: number;
}

/** The command's standard input and output: our own, or pipes that lead through the given streams. */
export interface ChildStreams {
  stdin: number;
  stdout: number;
  /** The name in /proc of the output's pipe, while a process may still write to it. */
  openOutput(): string | undefined;
  /** Lets go of the command's ends, once it has them. */
  start(): void;
  endInput(): void;
  /** Passes on all that has been written so far, and takes no more. */
  endOutput(): Promise<OutputEnd>;
}

export async function openStreams(input: Transform | undefined, output: Transform | undefined): Promise<ChildStreams> {
  if (!input && !output)
    return { stdin: 0, stdout: 1, openOutput: () => undefined, start() {}, endInput() {}, endOutput: async () => ({}) };
  const pipes = await makePipes();
  const sink = new Socket({ fd: pipes.input.writeFd, readable: false });
  const source = new Socket({ fd: pipes.output.readFd, writable: false });
  const outputName = hasProc ? readlinkSync(`/proc/self/fd/${pipes.output.readFd}`) : "pipe";
  // A failure of the stream is reported by its owner.
  const outputDone = output && finished(output).catch(() => {});
  const end: OutputEnd = {};
  const stopReading = (): void => {
    source.unpipe();
    if (output?.writable) output.end(takeRest(source, pipes.output.readFd));
    source.destroy();
  };
  return {
    stdin: input ? pipes.input.readFd : 0,
    stdout: output ? pipes.output.writeFd : 1,
    openOutput: () => (source.destroyed ? undefined : outputName),
    start() {
      closeSync(pipes.input.readFd);
      closeSync(pipes.output.writeFd);
      // A command may exit without reading all of its input.
      sink.on("error", () => {});
      // A pipe, unlike a socket, gives its reader an end only when it is closed.
      if (input) process.stdin.pipe(input).pipe(sink.on("finish", () => sink.destroy()));
      if (output) relayOutput(source, output, end, stopReading);
    },
    endInput() {
      if (input) process.stdin.destroy();
      sink.destroy();
    },
    async endOutput() {
      stopReading();
      await outputDone;
      // The failure of the last write is told a moment after it.
      await yieldToLoop();
      return end;
    },
  };
}

function relayOutput(source: Socket, output: Transform, end: OutputEnd, stopReading: () => void): void {
  // When our output fails, so must the command's, or one that writes for ever would never end.
  const cutOff = (): void => {
    if (source.destroyed) return;
    end.cutAtMs = Date.now();
    stopReading();
  };
  process.stdout.removeAllListeners("error").on("error", ({ code }: NodeJS.ErrnoException) => {
    const hasReaderLeft = code === "EPIPE" || code === "ECONNRESET";
    if (!hasReaderLeft) end.failure ??= new Error(`cannot write the command's output (${code})`);
    output.unpipe().resume();
    setTimeout(cutOff, lastWordsMs).unref();
  });
  output.on("error", () => source.destroy());
  source.pipe(output).pipe(process.stdout);
}

/** What Node has read ahead, and then what the pipe holds. */
function takeRest(source: Socket, fd: number): Buffer | undefined {
  if (source.destroyed) return undefined;
  const readAhead: Buffer = source.read() ?? Buffer.alloc(0);
  const held = Buffer.allocUnsafe(maxPipeBytes);
  let length = 0;
  // Reading an empty pipe that still has a writer fails.
  errorCodeOf(() => {
    length = readSync(fd, held);
  });
  const rest = Buffer.concat([readAhead, held.subarray(0, length)]);
  return rest.length > 0 ? rest : undefined;
}
