// From 25.04, Ubuntu has an AppArmor profile for fusermount3, the program through which all users but root mount.
// It lists the folders that may be mounted on.
import { existsSync, readFileSync } from "node:fs";

const profilePath = "/etc/apparmor.d/fusermount3";
/** The profile includes this file, which is for an admin's own rules. */
const localRulesPath = "/etc/apparmor.d/local/fusermount3";

/** A rule that lets our type of file system be mounted, and its place. Other programs have rules of their own. */
const mountRule =
  /^(?:(?:audit|allow) )*mount (?:fstype=(?:@\{fuse_types\}|fuse\.(?:\*|journalfs)) |(?!.*fstype)).*-> "?(.+?)"?,$/;
const readOnlyOptions = /options=\([^)]*\bro\b/;

/** What each variable and wildcard of a rule's place matches. `@{HOME}` ends with a slash. */
const placeSyntax: Record<string, string> = {
  "@{HOME}/": "(?:/home/[^/]+|/root)/",
  "@{run}": "(?:/var)?/run",
  "@{uid}": "\\d+",
  "/**": "/[^/].*",
  "/*": "/[^/]+",
  "**": ".*",
  "*": "[^/]*",
  "{": "(?:",
  ",": "|",
  "}": ")",
};

/** Whether fusermount3 may mount and unmount on `dir`, which leads through no link. */
export function mayFusermountUse(dir: string): boolean {
  const profile = enforcedProfile();
  if (profile === undefined) return true;
  const lines = `${profile}\n${readOrEmpty(localRulesPath)}`.split("\n");
  const rules = lines.map((line) => line.replace(/#.*/, "").trim().replace(/\s+/g, " "));
  const places = rules.filter((rule) => !readOnlyOptions.test(rule)).flatMap((rule) => mountRule.exec(rule)?.[1] ?? []);
  return places.some((place) => isMatch(place, `${dir}/`));
}

/** Root mounts by itself, without fusermount3. */
export function mayMountUnderAppArmor(dir: string): boolean {
  return process.geteuid?.() === 0 || mayFusermountUse(dir);
}

export function appArmorRefusal(dir: string): string {
  return (
    `cannot mount on ${dir}: AppArmor's profile for fusermount3 does not allow that folder. Name one below /home/USER, ` +
    `/mnt, /media or /tmp, or have an admin add these lines to ${localRulesPath} and run "apparmor_parser -r ${profilePath}":\n` +
    `  mount fstype=fuse.journalfs options=(rw,nosuid,nodev) -> "${dir}/",\n` +
    `  umount "${dir}/",`
  );
}

/** Only root may list the profiles that are loaded, so this goes by the files that they are loaded from. */
function enforcedProfile(): string | undefined {
  const isEnabled = readOrEmpty("/sys/module/apparmor/parameters/enabled").startsWith("Y");
  if (!isEnabled || existsSync("/etc/apparmor.d/disable/fusermount3")) return undefined;
  const profile = readOrEmpty(profilePath);
  return profile === "" || /flags=\([^)]*\b(?:complain|unconfined)\b/.test(profile) ? undefined : profile;
}

function isMatch(place: string, path: string): boolean {
  const tokens = /@\{\w+\}(?:(?<=HOME\})\/)?|\/?\*\*?|\W/g;
  const pattern = place.replace(tokens, (token) => placeSyntax[token] ?? token.replace(/\W/g, "\\$&"));
  try {
    return new RegExp(`^${pattern}$`).test(path);
  } catch {
    // AppArmor would not load such a rule either.
    return false;
  }
}

function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}
