import { setTimeout as sleep } from "node:timers/promises";
import { type Authenticated, holds } from "../access/caller.js";
import { hasCode } from "../core/errors.js";
import { sha256 } from "../core/hashing.js";
import { recent } from "../core/recent.js";
import type { RouteContext } from "./register-route.js";

const maxScrapers = 32;
const patienceMs = 1000;

/**
 * Authenticates for `/metrics` alone. Tokens are in the database, and metrics matter most while that is away, so a token
 * that passed its last check stands until the database can say otherwise.
 */
export function rememberingScrapers(authenticate: RouteContext["authenticate"]): RouteContext["authenticate"] {
  const scrapers = recent<Authenticated>(maxScrapers);
  return async (secret, connection) => {
    const name = sha256(secret ?? "");
    const known = scrapers.get(name);
    const check = async (): Promise<Authenticated> => {
      try {
        const caller = await authenticate(secret, connection);
        if (holds(caller.grant, "journal:admin")) scrapers.set(name, caller);
        return caller;
      } catch (error) {
        if (known && !hasCode(error, "unauthenticated")) return known;
        scrapers.delete(name);
        throw error;
      }
    };
    return known ? Promise.race([check(), sleep(patienceMs, known, { ref: false })]) : check();
  };
}
