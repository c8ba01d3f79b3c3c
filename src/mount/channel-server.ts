import type { Duplex } from "node:stream";
import type { Logger } from "pino";
import type { Authenticated } from "../access/caller.js";
import type { JournalApi } from "../core/api.js";
import type { HttpServer } from "../http/http-server.js";
import { describeFailure } from "../namespace/file-error.js";
import type { NamespaceOptions } from "../namespace/namespace.js";

/** Answers the command line's exchanges through a mount. The HTTP server starts at the first one. */
export class ChannelServer {
  readonly #log: Logger;
  readonly #callers = new WeakMap<Duplex, Authenticated>();
  #server: Promise<HttpServer> | undefined;

  constructor(log: Logger) {
    this.#log = log;
  }

  async serve(connection: Duplex, caller: Authenticated): Promise<void> {
    this.#server ??= import("../http/http-server.js").then(({ createHttpServer }) =>
      createHttpServer({
        log: this.#log,
        authenticate: async (_secret, from) => this.#callers.get(from) as Authenticated,
      }),
    );
    this.#callers.set(connection, caller);
    const server = await this.#server;
    server.serveConnection(connection);
  }
}

/** The command line's appends pass the files by, so their failures are reported from here. */
export function reportingFailedAppends(api: JournalApi, onFailedWrite: NamespaceOptions["onFailedWrite"]): JournalApi {
  if (!onFailedWrite) return api;
  return {
    ...api,
    async append(journalId, request) {
      try {
        return await api.append(journalId, request);
      } catch (error) {
        onFailedWrite({ path: `/${journalId}/entries`, message: describeFailure(error).message });
        throw error;
      }
    },
  };
}
