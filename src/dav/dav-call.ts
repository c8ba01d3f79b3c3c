import { LRUCache } from "lru-cache";
import type { Authenticated } from "../access/caller.js";
import type { JournalApi } from "../core/api.js";
import { sha256 } from "../core/hashing.js";
import type { Call } from "../http/route.js";
import { mountMappers } from "../namespace/mount-mappers.js";
import { Namespace } from "../namespace/namespace.js";
import type { MountContext } from "../namespace/node.js";
import { LockTimes } from "./lock-times.js";

const maxSessions = 256;

/** A namespace tells its users apart by uid, and a token's has only one user. */
export const uid = 0;

/** One request to a path of the namespace. */
export interface DavCall extends Call {
  path: string;
  session: Session;
  token: string;
  /** Counts the bytes of the body that the request keeps in memory. It throws when the server holds too many. */
  holdBytes(totalBytes: number): void;
}

/** What one server remembers of a token. Whether a line is stored once depends on none of it. */
export class Session {
  readonly namespace: Namespace;
  readonly newMapper: MountContext["newMapper"] = mountMappers();
  readonly lockTimes: LockTimes = new LockTimes();
  /** That of the token's latest request. */
  api: JournalApi;

  constructor({ api, grant }: Authenticated) {
    this.api = api;
    this.namespace = new Namespace({
      apiFor: () => this.api,
      grant,
      owner: { uid, gid: uid },
      serveHttp: async (connection) => void connection.destroy(),
    });
  }
}

/** Each token has a namespace of its own, so it shares neither `err` nor a limit with another. */
export class Sessions {
  readonly #byTokenHash = new LRUCache<string, Session>({ max: maxSessions });

  of(token: string, caller: Authenticated): Session {
    const hash = sha256(token);
    const session = this.#byTokenHash.get(hash) ?? new Session(caller);
    session.api = caller.api;
    this.#byTokenHash.set(hash, session);
    return session;
  }
}
