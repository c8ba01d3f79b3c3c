import { expect } from "vitest";
import type { Mount } from "../support/mount.js";

export interface Example {
  /** The page's line on which the block opens. */
  line: number;
  script: string;
  shown?: string;
}

/**
 * A page's examples are its `sh` blocks; `bash` blocks are not run. A `text` or `json` block that follows
 * one, with no prose between, is its standard output, in which "…" stands for any part of a line.
 */
export function examplesIn(markdown: string): Example[] {
  const blocks = markdown.matchAll(/^```sh\n([\s\S]*?)^```$(?:\n+```(?:text|json)\n([\s\S]*?)^```$)?/gm);
  return [...blocks].map(({ 1: script, 2: shown, index }) => ({
    line: markdown.slice(0, index).split("\n").length,
    script,
    shown,
  }));
}

const separator = "\x1e";

// A reader would end tail -f with Ctrl-C.
const prelude = `set -e
tail() {
  case $1 in
    -[fF]) timeout 1.5 tail "$@" || [ $? = 124 ] ;;
    *) command tail "$@" ;;
  esac
}`;

/** Runs the examples in order in one shell, with the mount in place of /.journal. */
export async function checkExamples(mount: Mount, examples: Example[]) {
  const scripts = examples.map(({ script }) => `${script.replaceAll("/.journal", mount.dir)}printf '${separator}'`);
  const { code, stdout, stderr } = await mount.sh([prelude, ...scripts].join("\n"));
  const outputs = stdout.replaceAll(mount.dir, "/.journal").split(separator);

  for (const [index, { line, shown }] of examples.entries()) {
    expect(outputs.length, `the example at line ${line} failed:\n${stderr}`).toBeGreaterThan(index + 1);
    if (shown !== undefined && !patternOf(shown).test(outputs[index].trimEnd())) {
      expect(outputs[index], `the output of the example at line ${line}`).toBe(shown);
    }
  }
  expect(code, stderr).toBe(0);
}

function patternOf(shown: string): RegExp {
  const literal = shown.trimEnd().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`^${literal.replaceAll("…", ".*")}$`);
}
