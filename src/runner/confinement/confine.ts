import { execFile } from "node:child_process";
import { lstatSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { hasProc } from "../../store/proc-folder.js";
import { findProgram } from "../child/find-program.js";
import { deviceMounts } from "./devices.js";
import { type Hiding, isInside, planHiding } from "./hidden-paths.js";
import { pins } from "./pins.js";
import { rootsOwnNamespace, rootsRights } from "./root-rights.js";

export interface ConfinementPlan {
  /** Files and folders that the child must not reach, besides other journal mounts. */
  hidden: readonly string[];
  /** The child's own mount, and the places where it is to appear. */
  mountDir: string;
  mountPlaces: readonly string[];
}

/** The words that go inside the sandbox, before the command. */
type Trial = { inner: string[] } | { whyNot: string };

/**
 * The words that `runChild` needs to run a command under bubblewrap, or why it cannot. The child sees the machine as
 * it is, except for what is hidden and for other processes, whose memory and files would lead to the store.
 */
export async function confine(plan: ConfinementPlan): Promise<{ prefix: string[] } | { whyNot: string }> {
  const system = await trySandbox();
  if ("whyNot" in system) return system;
  const hiding = planHiding(plan.hidden, plan.mountDir);
  const pinning = pins(hiding, join(dirname(plan.mountDir), ".pins"));
  // Unless it is told the folder, bubblewrap quietly starts the command in another when it cannot enter this one.
  const layout = [...hidingMounts(hiding), ...ownMounts(plan), "--chdir", process.cwd()];
  return { prefix: sandbox(pinning, layout, system.inner) };
}

let trial: Promise<Trial> | undefined;

/** Tries once whether a sandbox can be made here. A caller with other work to do first saves time by calling this early. */
export function trySandbox(): Promise<Trial> {
  trial ??= runTrial();
  return trial;
}

/**
 * The trial leaves out what is hidden. A command can meddle with those paths, and if that breaks the sandbox the next
 * run must fail, not go on without one.
 */
async function runTrial(): Promise<Trial> {
  if (!hasProc) return { whyNot: "confinement needs Linux with /proc, and this machine has no /proc" };
  if ("code" in findProgram("bwrap", process.env.PATH)) return { whyNot: "bubblewrap is not installed" };
  let complaint = "";
  // Root can do without user namespaces. Each way is tried twice, since a mount that goes away meanwhile can spoil a try.
  const ways = isRoot() ? [rootsOwnNamespace(), []] : [[]];
  for (const inner of ways.flatMap((way) => [way, way])) {
    const [program = "", ...args] = sandbox(pins({ mounts: [], foldersAbove: [], linksAbove: [] }, ""), [], inner);
    try {
      await promisify(execFile)(program, [...args, "true"]);
      return { inner };
    } catch (error) {
      const { stderr, message } = error as { stderr?: string; message: string };
      complaint = stderr?.trim() || message;
    }
  }
  if (isRoot() || !doesAppArmorRestrictNamespaces()) return { whyNot: `bubblewrap does not work here (${complaint})` };
  return {
    whyNot:
      `AppArmor restricts user namespaces here (${complaint}). An admin can allow them for journal alone, ` +
      'with the profile under "Ubuntu" in docs/machines.md',
  };
}

/** Ubuntu does from 24.04, for each program that has no profile to allow them. */
function doesAppArmorRestrictNamespaces(): boolean {
  const setting = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
  try {
    return readFileSync(setting, "utf8").trim() === "1";
  } catch (error) {
    // Some kernels let only root read the setting, which is on unless an admin has turned it off.
    return (error as NodeJS.ErrnoException).code !== "ENOENT";
  }
}

function sandbox(pinning: string[], layout: string[], inner: string[]): string[] {
  const ids = ["--uid", String(process.geteuid?.()), "--gid", String(process.getegid?.())];
  return [
    // bubblewrap lets later mounts through, and one of them could be a journal's with full rights.
    ...["unshare", ...(isRoot() ? [] : ["--user", "--map-root-user"]), "--mount"],
    ...pinning,
    ...["bwrap", "--unshare-pid", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL"],
    ...(isRoot() ? rootsRights() : ["--unshare-user", ...ids]),
    ...["--bind", "/", "/", ...deviceMounts(), "--proc", "/proc"],
    ...layout,
    "--",
    ...inner,
  ];
}

function hidingMounts({ folders, mounts, files }: Hiding): string[] {
  const cwd = process.cwd();
  return [
    ...folders.filter((folder) => !mounts.includes(folder)).flatMap((folder) => ["--tmpfs", folder]),
    ...files.flatMap((file) => ["--ro-bind", "/dev/null", file]),
    // A working folder that is hidden is there, but empty.
    ...(folders.some((folder) => isInside(cwd, folder)) ? ["--dir", cwd] : []),
  ];
}

function ownMounts({ mountDir, mountPlaces }: ConfinementPlan): string[] {
  // An earlier command may have left a file there, or a link to a folder that the mount would cover.
  const places = mountPlaces.filter((place) => place === mountDir || isPlainFolder(place));
  return places.flatMap((place) => ["--bind", mountDir, place]);
}

function isPlainFolder(path: string): boolean {
  try {
    return lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}

function isRoot(): boolean {
  return process.geteuid?.() === 0;
}
