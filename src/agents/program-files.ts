// Tells whether a word of a command names an agent, by the file that it leads to.
import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import type { Agent } from "./agent.js";
import { parseLoosely, textAt } from "./event-members.js";
import { readRange } from "./sessions/agent-files.js";

const maxManifestBytes = 64 * 1024;
/** The innermost installed package in a path. A folder such as `.bin` is none. */
const installedPackage = /.*\/node_modules\/((?:@[^/]+\/)?[^./][^/]*)\//;
/** The runner serves its mount itself, so a look into it would wait for ever. */
const inRunMount = /\/runs\/req_\w+(?:\/|$)/;

/** Where a command's words are looked up. */
export interface Whereabouts {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

type Identity = Pick<Agent, "name" | "packageName">;

/** The file that a program's name or path leads to, past all links. */
export function realFileOf(word: string, { cwd, env }: Whereabouts): string | undefined {
  const folders = word.includes("/") ? [cwd] : (env.PATH ?? "").split(delimiter);
  try {
    const path = folders.map((folder) => resolve(cwd, folder, word)).find((each) => existsSync(each));
    return path === undefined ? undefined : realpathSync(path);
  } catch {
    return undefined;
  }
}

/** The file that a process means by a path, or with no path the one that it runs. */
export function realFileOfProcess(pid: number, path?: string): string | undefined {
  try {
    if (path === undefined) return readlinkSync(`/proc/${pid}/exe`);
    const whole = resolve(readlinkSync(`/proc/${pid}/cwd`), path);
    return inRunMount.test(whole) ? undefined : realpathSync(whole);
  } catch {
    // It has exited, or the word is no file.
    return undefined;
  }
}

/**
 * Whether a program, called by `word` and found in `file`, is the agent. Outside npm's folders its name is believed,
 * since a user's wrapper and a native build have nothing else to show.
 */
export function isProgramOf(agent: Identity, word: string, file: string | undefined): boolean {
  if (isScriptOf(agent, file)) return true;
  if (installedPackage.test(file ?? "")) return false;
  const ownName = new RegExp(`(?:^|/)${agent.name}(?:\\.exe|-(?:x86_64|aarch64)-[\\w-]+|/versions/[\\d.]+)?$`);
  return ownName.test(word) || ownName.test(file ?? "");
}

/** Whether a file is the program of the agent's package, or of the package that holds its build for one platform. */
export function isScriptOf({ name, packageName }: Identity, file: string | undefined): boolean {
  if (file === undefined) return false;
  // A package also holds tools, such as ripgrep.
  if (![name, "cli", "index"].includes(basename(file).replace(/^\.|\.(?:[cm]?js|exe)$/g, ""))) return false;
  const owner = installedPackage.exec(file)?.[1] ?? manifestAbove(file)?.name ?? "";
  const isBuildOf = (prefix: string): boolean => owner.startsWith(`${prefix}-${process.platform}`);
  return owner === packageName || isBuildOf(packageName) || isBuildOf(name);
}

/** What package.json says of a program that lies in a folder of its package, such as `bin`. */
export function manifestAbove(file: string): { name: string | undefined; version: string | undefined } | undefined {
  try {
    const path = join(dirname(dirname(file)), "package.json");
    const manifest = parseLoosely(readRange(path, 0, maxManifestBytes).toString());
    return { name: textAt(manifest?.name), version: textAt(manifest?.version) };
  } catch {
    // It is in no package.
    return undefined;
  }
}
