// Without /proc, Node's own pipes cannot be told from those of our caller. But Node holds no regular file of its own at
// the start, and the pipe of a `<(…)` is named in the arguments.
import { fstatSync, type Stats } from "node:fs";

const maxFd = 255;

/** The descriptors above standard error that are surely our caller's, each with a name for what it leads to. */
export function guessGivenDescriptors(): Map<number, string> {
  const given = new Map<number, string>();
  for (let fd = 3; fd <= maxFd; fd++) {
    const stat = statOf(fd);
    if (!stat) continue;
    const isNamed = process.argv.some((word) => word.endsWith(`/dev/fd/${fd}`));
    if (stat.isFile() || isNamed) given.set(fd, `${stat.dev}:${stat.ino}`);
  }
  return given;
}

function statOf(fd: number): Stats | undefined {
  try {
    return fstatSync(fd);
  } catch {
    return undefined;
  }
}
