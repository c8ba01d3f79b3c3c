import { adminGrant } from "../access/caller.js";
import { guard } from "../access/guard.js";
import type { JournalApi } from "../core/api.js";
import type { ServerLink } from "./server-link.js";

type Call = (...parameters: unknown[]) => Promise<unknown>;

/** The server's own API, where no call waits for a server that is away. */
export function serverReads(link: ServerLink): JournalApi {
  const { readArtifact, exportJournal, waitForHead, ...calls } = guard(link.client, adminGrant);
  const watched = Object.entries(calls as unknown as Record<string, Call>).map(([name, call]) => [
    name,
    (...parameters: unknown[]) => link.whileAnswering(() => call(...parameters)),
  ]);
  return {
    ...(Object.fromEntries(watched) as typeof calls),
    // These take long by nature, so they are only kept from starting.
    async waitForHead(...parameters) {
      link.requirePresence();
      return waitForHead(...parameters);
    },
    async *readArtifact(...parameters) {
      link.requirePresence();
      yield* readArtifact(...parameters);
    },
    async *exportJournal(...parameters) {
      link.requirePresence();
      yield* exportJournal(...parameters);
    },
  };
}
