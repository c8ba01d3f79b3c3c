import { existsSync, statSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import type { Logger } from "pino";
import { adminGrant, type Grant, grantOfTerms } from "../access/caller.js";
import { guard } from "../access/guard.js";
import type { HalfDuplex } from "../client/http-transport.js";
import { channelFileName, MountChannel } from "../client/mount-channel.js";
import type { JournalApi } from "../core/api.js";
import { hasCode, JournalError } from "../core/errors.js";
import { defaultMountDir, mountState } from "../mount/mount-point.js";
import { readSmallFile } from "../store/small-file.js";
import { type OpenOptions, openService } from "./open-service.js";
import { retryForMs, tenantOf } from "./settings.js";

const maxTokenFileBytes = 4096;

export interface BackendOptions extends OpenOptions {
  mount?: string | undefined;
  server?: string | undefined;
  tokenFile?: string | undefined;
}

export interface Backend {
  /** Holds no password or token. */
  description: string;
  /** On the store, `uid` is the writer. A server or a mount knows for itself who is calling. */
  apiFor(uid: number, grant: Grant): JournalApi;
  /** Rejects unless the other end answers and knows the caller. */
  check(): Promise<void>;
  /** Only for a server: what its token may do. It rejects for one that may not append. */
  tokenGrant?(): Promise<Grant>;
  /** Finishes pending commits. */
  close(): Promise<void>;
}

/** A mount if there is one to use, and otherwise the server or the store. */
export async function openBackend(options: BackendOptions): Promise<Backend> {
  const dir = mountToUse(options);
  if (dir === undefined) return openBeyondMount(options);
  const { JournalClient } = await import("../client/journal-client.js");
  const client = new JournalClient({
    server: `the mount at ${dir}`,
    deadlineMs: retryForMs(options),
    connect: connectorTo(dir),
  });
  return {
    description: client.description,
    apiFor: () => client,
    check: () => probe(client),
    close: async () => client.close(),
  };
}

/** A run on a machine that cannot mount has a socket in place of the channel. */
function connectorTo(dir: string): () => HalfDuplex {
  const path = join(dir, channelFileName);
  if (!statSync(path, { throwIfNoEntry: false })?.isSocket()) return () => new MountChannel(dir);
  return () => Object.assign(connect(path), { turn() {} });
}

/** For work that needs rights which no mount has. With a `log`, the caller is a daemon. */
export async function openBeyondMount(options: BackendOptions, log?: Logger): Promise<Backend> {
  const address = await serverAddressOf(options);
  if (!address) {
    const tenantId = tenantOf(options);
    const service = await openService(options, log);
    return {
      description: service.description,
      apiFor: (uid, grant) => service.as({ tenantId, writer: { id: String(uid), type: "uid" }, grant }),
      check: () => service.checkReadable(),
      close: () => service.close(),
    };
  }
  const { JournalClient } = await import("../client/journal-client.js");
  const client = new JournalClient({ ...address, deadlineMs: retryForMs(options) });
  return {
    description: `the server at ${client.description}`,
    apiFor: (_uid, grant) => limitedTo(client, grant),
    tokenGrant: async () => grantOfTerms(await client.describeWriter()),
    check() {
      const impatient = new JournalClient({ ...address, deadlineMs: 2000 });
      return probe(impatient).finally(() => impatient.close());
    },
    close: async () => client.close(),
  };
}

/** A server's API, with no more rights than `grant`. */
export function limitedTo(server: JournalApi, grant: Grant): JournalApi {
  const api = guard(server, grant);
  // The token may allow more sources than the grant. With the source stated, the server refuses any other.
  return {
    ...api,
    append: (id, request) => api.append(id, { ...request, source: request.source ?? "self_reported" }),
  };
}

/** The same backend, where all callers together may write only so much. */
export async function withQuota(
  backend: Backend,
  quotaBytes: number | undefined,
  owner: "mount" | "run",
): Promise<Backend> {
  if (quotaBytes === undefined) return backend;
  const { metered, Quota } = await import("../access/metered.js");
  const quota = new Quota(quotaBytes, owner);
  return {
    ...backend,
    apiFor(uid, grant) {
      const api = backend.apiFor(uid, grant);
      return { ...api, ...metered(api, quota) };
    },
  };
}

/** Runs a verb with all the rights that its backend gives it. */
export async function withApi<Result>(
  options: BackendOptions,
  work: (api: JournalApi) => Promise<Result>,
  open: (options: BackendOptions) => Promise<Backend> = openBackend,
): Promise<Result> {
  const backend = await open(options);
  try {
    return await work(backend.apiFor(process.getuid?.() ?? 0, adminGrant));
  } catch (error) {
    throw hasCode(error, "not_found")
      ? new JournalError("not_found", `${error.message} (using ${backend.description})`)
      : error;
  } finally {
    await backend.close();
  }
}

/** A flag beats a variable, so `--db` sets `JOURNAL_SERVER` aside. */
export function serverOf(options: BackendOptions): string | undefined {
  if (options.server) return options.server;
  if (options.db) return undefined;
  return process.env.JOURNAL_SERVER || undefined;
}

export async function serverAddressOf(options: BackendOptions): Promise<{ server: string; token: string } | undefined> {
  const server = serverOf(options);
  return server === undefined ? undefined : { server, token: await tokenOf(options) };
}

function namedMount(options: BackendOptions): string | undefined {
  if (options.mount) return options.mount;
  if (options.server || options.db || options.tenant) return undefined;
  return process.env.JOURNAL_MOUNT || undefined;
}

function mountToUse(options: BackendOptions): string | undefined {
  const { JOURNAL_DB, JOURNAL_HOME, JOURNAL_TENANT } = process.env;
  const named = namedMount(options);
  const hasFallback = Boolean(serverOf(options) || options.db || JOURNAL_DB);
  const namesAnotherStore = hasFallback || Boolean(JOURNAL_HOME || options.tenant || JOURNAL_TENANT);
  if (named === undefined && namesAnotherStore) return undefined;
  const dir = named ?? defaultMountDir();
  // Unlike the mount table, this also works from inside a sandbox.
  if (existsSync(join(dir, channelFileName))) return dir;
  if (hasFallback) return undefined;
  if (named === undefined && mountState(dir) === "absent") return undefined;
  // The embedded store may not be the one that was behind the mount, and entries would go astray.
  throw new Error(`no live journal is mounted on ${dir}: start it with "journal mount", or name a --server or a --db`);
}

async function tokenOf({ tokenFile }: BackendOptions): Promise<string> {
  const text = tokenFile ? await readSmallFile(tokenFile, "a token", maxTokenFileBytes) : process.env.JOURNAL_TOKEN;
  const token = text?.trim() ?? "";
  if (token !== "") return token;
  throw new Error(
    tokenFile
      ? `the token file ${tokenFile} is empty`
      : "the server needs a token: give --token-file, or set JOURNAL_TOKEN",
  );
}

/** Any answer but "who are you?" will do, since a caller may hold no right that a probe could use. */
async function probe(api: JournalApi): Promise<void> {
  try {
    await api.getHead("_probe");
  } catch (error) {
    if (!hasCode(error, "not_found", "forbidden")) throw error;
  }
}
