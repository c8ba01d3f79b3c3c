import { pino } from "pino";
import { afterAll, beforeAll } from "vitest";
import type { Grant } from "../../src/access/caller.js";
import { JournalClient } from "../../src/client/journal-client.js";
import { addDavRoutes } from "../../src/dav/dav-routes.js";
import { createHttpServer } from "../../src/http/http-server.js";
import { type DatabaseKind, openStore, type TestStore } from "./store.js";

export interface TestServer {
  store: TestStore;
  url: string;
  /** An admin's. */
  token: string;
  client: JournalClient;
  newToken(grant?: Grant, tenantId?: string): Promise<string>;
  /** With the admin's token, unless `init` has an Authorization header. */
  fetch(path: string, init?: RequestInit): Promise<Response>;
}

/** A server inside the test's process, for the enclosing `describe`. Its fields are set before the first test. */
export function useServer(kind: DatabaseKind = "SQLite", settings = {}): TestServer {
  const fixture = {} as TestServer;
  let close: () => Promise<void>;
  beforeAll(async () => {
    const store = await openStore(kind, settings);
    const { service } = store;
    const server = await createHttpServer({
      log: pino({ level: "silent" }),
      checkHealth: () => service.checkHealth(),
      authenticate: (secret) => service.authenticate(secret),
      vitals: service.vitals,
      addPages: addDavRoutes,
    });
    const url = await server.listen("127.0.0.1", 0);
    const newToken = async (grant: Grant = { permissions: ["journal:admin"] }, tenantId = "local") =>
      (await service.admin(tenantId).createToken(grant)).secret;
    const token = await newToken();
    Object.assign(fixture, {
      store,
      url,
      token,
      client: new JournalClient({ server: url, token }),
      newToken,
      fetch: (path, init = {}) =>
        fetch(url + path, { ...init, headers: { authorization: `Bearer ${token}`, ...init.headers } }),
    });
    close = () => server.close().then(store.close);
  });
  afterAll(() => close?.());
  return fixture;
}
