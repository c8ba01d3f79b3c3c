// The processes that a command leaves behind. Some are about to finish its output, as the tee of `exec > >(tee log)` is.

import { constants } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunProcess } from "../../agents/agent.js";
import { quoteWords } from "../../agents/programs.js";
import { errorCodeOf } from "../../mount/mount-point.js";
import { hasProc } from "../../store/proc-folder.js";
import {
  accessModeOf,
  allProcesses,
  describeProcess,
  descriptorsOf,
  isAlive,
  isBlockedWriting,
} from "./process-tree.js";

/** How long after the command's exit a process is waited for, by what it seems to be. */
const patienceMs = {
  daemon: 250,
  holdsOutput: 2000,
  /** It reads a pipe that nobody writes to any more, so its work has an end. */
  filter: 10_000,
  filterWithSlowReader: 600_000,
};
/** How long a process has between SIGTERM and SIGKILL. */
const graceMs = 500;
const hurriedGraceMs = 50;
const pollMs = 10;
const maxEntries = 20;
const maxCommandChars = 8000;

/**
 * Waits for the processes that `listAll` gives, and then asks the rest to end. Gives an entry for each of those. `outputs` are the
 * names in /proc of the command's standard output and error.
 */
export async function endLeftovers(
  listAll: () => RunProcess[],
  outputs: readonly string[],
  isHurried: () => boolean,
): Promise<object[]> {
  const list = (): RunProcess[] => listAll().filter(({ pid }) => isAlive(pid));
  let left = await waitFor(list, outputs, isHurried);
  const ended: RunProcess[] = [];
  // A filter such as sort writes nothing until its input ends, so those that keep its input open go first.
  const filters = new Set(fedByOthers(left).map(({ pid }) => pid));
  if (filters.size > 0 && !isHurried()) {
    const listOthers = (): RunProcess[] => list().filter(({ pid }) => !filters.has(pid));
    ended.push(...(await terminate(listOthers(), listOthers, graceMs)));
    for (const { pid } of listOthers()) errorCodeOf(() => process.kill(pid, "SIGKILL"));
    await sleep(pollMs);
    left = await waitFor(list, outputs, isHurried);
  }
  ended.push(...(await terminate(left, list, isHurried() ? hurriedGraceMs : graceMs)));
  const byPid = new Map(ended.map((each) => [each.pid, each]));
  return entriesFor("run.process.killed", [...byPid.values()]);
}

/** Asks processes to end, and waits until `list` is empty. Gives them, and those that it still has when the time is up. */
async function terminate(processes: RunProcess[], list: () => RunProcess[], waitMs: number): Promise<RunProcess[]> {
  for (const { pid } of processes) errorCodeOf(() => process.kill(pid, "SIGTERM"));
  const deadlineMs = performance.now() + waitMs;
  let stubborn = processes;
  while (stubborn.length > 0 && performance.now() < deadlineMs) {
    await sleep(pollMs);
    stubborn = list();
  }
  return [...processes, ...stubborn];
}

/** Those whose input is a pipe that one of them writes to. */
function fedByOthers(processes: readonly RunProcess[]): RunProcess[] {
  const written = new Set(processes.flatMap(({ pid }) => pipesWrittenBy(pid)));
  return processes.filter(({ pid }) => written.has(descriptorsOf(pid).get(0) ?? ""));
}

/** With no sandbox nothing is killed. Waits for those that can write to the recorded output, and gives an entry for each that still can. */
export async function awaitWriters(openPipe: () => string | undefined, isHurried: () => boolean): Promise<object[]> {
  // As a rule the pipe's end is a moment away, and then no process need be looked at.
  if (openPipe() !== undefined) await sleep(pollMs);
  const pipe = openPipe();
  if (pipe === undefined) return [];
  if (!hasProc) return awaitUnseenWriters(openPipe, isHurried);
  const list = (): RunProcess[] => {
    if (openPipe() === undefined) return [];
    const writers = allProcesses().filter((pid) => pipesWrittenBy(pid).includes(pipe));
    return writers.flatMap((pid) => describeProcess(pid) ?? []);
  };
  return entriesFor("run.process.cut_off", await waitFor(list, [pipe], isHurried));
}

/** Without /proc, only the pipe itself shows that some process still holds it. */
async function awaitUnseenWriters(openPipe: () => string | undefined, isHurried: () => boolean): Promise<object[]> {
  const deadlineMs = performance.now() + patienceMs.holdsOutput;
  while (openPipe() !== undefined && !isHurried() && performance.now() < deadlineMs) await sleep(pollMs);
  return openPipe() === undefined ? [] : entriesFor("run.process.cut_off", [{ pid: 0, commandLine: ["unknown"] }]);
}

async function waitFor(
  list: () => RunProcess[],
  outputs: readonly string[],
  isHurried: () => boolean,
): Promise<RunProcess[]> {
  const startMs = performance.now();
  let limitMs = 0;
  for (;;) {
    // A process that forks and exits during one look can hide its child from that look.
    const seen = list();
    const left = seen.length > 0 ? seen : list();
    if (left.length === 0 || isHurried()) return left;
    const waitedMs = performance.now() - startMs;
    const deservedMs = patienceFor(left, outputs);
    // A filter that was held up by its reader a moment ago still needs time to finish.
    if (deservedMs > waitedMs) limitMs = Math.max(limitMs, Math.min(deservedMs, waitedMs + patienceMs.holdsOutput));
    if (waitedMs >= limitMs) return left;
    await sleep(Math.min(pollMs + waitedMs / 10, 10 * pollMs));
  }
}

function patienceFor(left: readonly RunProcess[], outputs: readonly string[]): number {
  const fedPipes = new Set([descriptorsOf("self").get(0), ...left.flatMap(({ pid }) => pipesWrittenBy(pid))]);
  const processes = left.map(({ pid }) => ({ pid, open: descriptorsOf(pid) }));
  const filters = processes.filter(({ open }) => open.get(0)?.startsWith("pipe:") && !fedPipes.has(open.get(0)));
  if (filters.some(({ pid }) => isBlockedWriting(pid))) return patienceMs.filterWithSlowReader;
  if (filters.length > 0) return patienceMs.filter;
  const holdsOutput = processes.some(({ open }) => [...open.values()].some((target) => outputs.includes(target)));
  return holdsOutput ? patienceMs.holdsOutput : patienceMs.daemon;
}

function pipesWrittenBy(pid: number): string[] {
  const pipes = [...descriptorsOf(pid)].filter(([, target]) => target.startsWith("pipe:"));
  return pipes.filter(([fd]) => accessModeOf(pid, fd) !== constants.O_RDONLY).map(([, target]) => target);
}

/** The last entry counts the processes that got none. */
function entriesFor(type: string, processes: readonly RunProcess[]): object[] {
  return processes.slice(0, maxEntries).map(({ commandLine }, index) => {
    const others = index === maxEntries - 1 ? processes.length - maxEntries : 0;
    // It is one string, so that redaction sees a flag and its secret value together.
    const summary = { command: quoteWords(firstWords(commandLine)), ...(others > 0 && { others }) };
    return { type, status: "cancelled", summary };
  });
}

/** Only whole words are kept, since a secret that was cut might not be known for one. */
function firstWords(words: readonly string[]): readonly string[] {
  let chars = 0;
  for (const [index, word] of words.entries()) {
    chars += word.length + 1;
    if (chars > maxCommandChars) return [...words.slice(0, index), "…"];
  }
  return words;
}
