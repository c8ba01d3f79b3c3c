// What the command of a run must not get: the store, its keys, and the means to reach them.
import { closeSync, existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { errorCodeOf } from "../mount/mount-point.js";
import { isSocket, localServerFiles } from "../service/database-files.js";
import { makePrivateFileSync, makePrivateFolderSync } from "../store/private-files.js";
import type { BackendOptions } from "./backend.js";
import { serviceSettings } from "./settings.js";

const maxKeyFileBytes = 65_536;
/** Each of these in the home may be a link that leads out of it. */
const homeParts = ["keys", "artifacts", "archives", "spool", "journal.db", "witness.db"];

/**
 * All that is to be hidden. What does not exist yet is made, empty, since only then can it be covered: otherwise the
 * command could put its own there first.
 */
export async function reserveHiddenPaths(options: BackendOptions): Promise<string[]> {
  const { folders, files } = storePlaces(options);
  // Where this user can make nothing, the command cannot either.
  for (const folder of folders) errorCodeOf(() => makePrivateFolderSync(folder));
  // This follows no link that an earlier command has left.
  for (const file of files) errorCodeOf(() => makePrivateFileSync(file));
  return [...storePaths(options), ...(await databaseServerPaths(options))];
}

export function storePaths(options: BackendOptions): string[] {
  const { home, signer } = serviceSettings(options);
  const { folders, files } = storePlaces(options);
  const keys = signer ? privateKeysNamedIn(signer.command) : [];
  return [...files, ...folders, ...homeParts.map((name) => join(home, name)), ...keys];
}

export function childEnvironment(options: BackendOptions): NodeJS.ProcessEnv {
  const ours = serviceSettings(options).artifacts?.startsWith("s3://") ? /^(?:JOURNAL|AWS)_/ : /^JOURNAL_/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !ours.test(name)));
}

/** A token that came by a descriptor, as from `--token-file <(…)`, has been read by now, and must not be passed on. */
export function closeTokenDescriptor({ tokenFile }: BackendOptions): void {
  const fd = Number(/^\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(tokenFile ?? "")?.[1]);
  if (fd > 2) errorCodeOf(() => closeSync(fd));
}

function storePlaces(options: BackendOptions): { folders: string[]; files: string[] } {
  const { home, db, artifacts, archiveFolder, signer, patternsFile, policyFile } = serviceSettings(options);
  const artifactFolder = artifacts === "db" || artifacts?.includes("://") ? undefined : artifacts;
  const database = sqliteFiles(db ?? join(home, "journal.db"));
  return {
    folders: [home, artifactFolder, archiveFolder].filter((path) => path !== undefined),
    files: [...database, options.tokenFile, signer?.publicKeyFile, patternsFile, policyFile].filter(
      (path) => path !== undefined,
    ),
  };

  /** SQLite keeps its logs beside the file that a link leads to, and would play back a "-journal" that it found there. */
  function sqliteFiles(path: string): string[] {
    if (path.includes("://") || !existsSync(path)) return [];
    const real = realpathSync.native(path);
    if (dirname(real) === realpathSync.native(home)) return [path];
    return [path, `${real}-wal`, `${real}-shm`, `${real}-journal`, `${path}-spare`];
  }
}

/** As in `openssl pkeyutl -sign -inkey ~/signer.pem`. A key that a script reads by itself cannot be found. */
function privateKeysNamedIn(command: string): string[] {
  const quoted = Array.from(command.matchAll(/(["'])(.*?)\1/g), (match) => match[2] as string);
  const words = [...quoted, ...command.split(/[\s"'=<>|;&()]+/)];
  return words.map(expandWord).filter(isPrivateKey);
}

function expandWord(word: string): string {
  const fromHome = word.startsWith("~/") ? homedir() + word.slice(1) : word;
  return fromHome.replace(/\$\{?(\w+)\}?/g, (_, name) => process.env[name] ?? "");
}

function isPrivateKey(path: string): boolean {
  try {
    const found = statSync(path);
    if (!found.isFile() || found.size > maxKeyFileBytes) return false;
    return /^-----BEGIN [A-Z ]*PRIVATE KEY-----/m.test(readFileSync(path, "latin1"));
  } catch {
    return false;
  }
}

/** A server may let in whoever comes by its socket, with no password. */
async function databaseServerPaths(options: BackendOptions): Promise<string[]> {
  const { db } = serviceSettings(options);
  // With a journal server in use, the database's URL is a leftover, and no connection is made to it.
  const usesServer = options.server || (!options.db && process.env.JOURNAL_SERVER);
  if (!db?.includes("://") || usesServer) return [];
  const { sockets, dataFolder } = await localServerFiles(db);
  const ownFolders = sockets.map(dirname).filter(isSocketFolder);
  return [...sockets, ...ownFolders, ...(dataFolder ? [dataFolder] : [])];
}

/** A server that restarts makes a new socket, which only a cover on a folder such as /run/mysqld still hides. */
function isSocketFolder(folder: string): boolean {
  try {
    const stickyBit = 0o1000;
    if (statSync(folder).mode & stickyBit || realpathSync.native(folder) === process.cwd()) return false;
    return readdirSync(folder).every((name) => /\.(?:pid|lock|flag)$/.test(name) || isSocket(join(folder, name)));
  } catch {
    return false;
  }
}
