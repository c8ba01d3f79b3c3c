// What this process was started with, and Node would not pass on. It is noted as this file loads, before the store or
// the mount has opened anything.

import { constants } from "node:fs";
import { isatty } from "node:tty";
import { hasProc } from "../../store/proc-folder.js";
import { guessGivenDescriptors } from "./guessed-descriptors.js";
import { accessModeOf, descriptorsOf } from "./process-tree.js";

const ourDescriptors = (): Map<number, string> => (hasProc ? descriptorsOf("self") : guessGivenDescriptors());
const atStart = ourDescriptors();
const nodesOwn = findNodesOwn();

/** Node forgets which signals were ignored. But nohup, in a terminal, also leaves an input that cannot be read. */
export const wasStartedByNohup = atStart.get(0) === "/dev/null" && accessModeOf("self", 0) === constants.O_WRONLY;

/** The descriptors above standard error that our caller gave us, as by `3>file` or `<(…)`, and that are still open. */
export function inheritedDescriptors(): number[] {
  const now = ourDescriptors();
  const unchanged = [...atStart.keys()].filter((fd) => now.get(fd) === atStart.get(fd));
  return unchanged.filter((fd) => fd > 2 && !nodesOwn.has(fd));
}

/** Node marks inherited descriptors close-on-exec, like its own, so its own must be told by what they are. */
function findNodesOwn(): Set<number> {
  const open = [...atStart].map(([fd, target]) => ({ fd, target })).filter(({ fd }) => fd > 2);
  const ofEventLoops = open.filter(({ target }) => /^anon_inode:\[(?:eventpoll|eventfd|io_uring)\]$/.test(target));
  const first = ofEventLoops.at(0)?.fd ?? 0;
  const last = ofEventLoops.at(-1)?.fd ?? 0;
  const amidLoops = open.filter(({ fd, target }) => fd > first && fd < last && target.startsWith("pipe:"));
  // An event loop holds both ends of its pipes.
  const signalPipes = amidLoops.filter(({ fd, target }) =>
    amidLoops.some((other) => other.target === target && accessModeOf("self", other.fd) !== accessModeOf("self", fd)),
  );
  // For process.stdout, it opens a terminal anew and keeps /dev/null in reserve.
  const later = open.filter(({ fd }) => fd > last);
  const terminal = later.find(({ target }) => isatty(1) && target === atStart.get(1));
  const reserve = later.find(({ target }) => target === "/dev/null");
  const own = [...ofEventLoops, ...signalPipes, terminal, reserve].filter((each) => each !== undefined);
  return new Set(own.map(({ fd }) => fd));
}
