import { type Authenticated, type Caller, checkTenantId } from "../access/caller.js";
import { guard } from "../access/guard.js";
import type { AdminApi } from "../core/admin-api.js";
import type { JournalApi } from "../core/api.js";
import type { Vitals } from "../core/vitals.js";
import { checkWritable } from "../store/check-writable.js";
import type { Database } from "../store/database.js";
import { openDatabase } from "../store/open-database.js";
import { readKeyRows } from "../store/tables/key-rows.js";
import { findUsedKeys } from "./append/used-keys.js";
import { CallerApi } from "./caller-api.js";
import { databaseLocation } from "./database-location.js";
import { learnFromAllSeals } from "./evidence/learn-seals.js";
import { RateLimiter } from "./limits/rate-limiter.js";
import { withinLimits } from "./limits/writer-limits.js";
import { type DaemonLog, Upkeep } from "./maintenance/upkeep.js";
import { assembleParts, closeParts, type ServiceParts, type ServiceSettings } from "./service-parts.js";
import { StoreAdminApi } from "./store-admin-api.js";
import { storeVitals } from "./store-vitals.js";

export type { ServiceSettings };

const keyRefreshMs = 5000;
const defaultSealAfterMs = 5 * 60_000;
const sealCheckMs = 5000;
const gcIntervalMs = 3_600_000;
/** A daemon may never live for an hour. The delay keeps this work out of its start, and out of a short run. */
const firstGcDelayMs = 1000;

/** One open store, and the two interfaces on it. */
export class JournalService {
  readonly #parts: ServiceParts;
  readonly #upkeep: Upkeep | undefined;
  readonly #rates = new RateLimiter();
  readonly #apis = new WeakMap<Caller, JournalApi>();

  private constructor(parts: ServiceParts, settings: ServiceSettings) {
    this.#parts = parts;
    const log = parts.keyring.missingPurposes().length === 0 ? settings.daemonLog : undefined;
    this.#upkeep = log && startUpkeep(parts, settings, log);
  }

  static async open(settings: ServiceSettings): Promise<JournalService> {
    const database = await openDatabase(databaseLocation(settings), settings);
    return JournalService.on(database, settings);
  }

  /** The service owns the database from here on, and closes it. */
  static async on(database: Database, settings: ServiceSettings): Promise<JournalService> {
    try {
      return new JournalService(await assembleParts(database, settings), settings);
    } catch (error) {
      await database.driver.close();
      throw error;
    }
  }

  get description(): string {
    return this.#parts.database.driver.description;
  }

  get vitals(): Vitals {
    return storeVitals(this.#parts);
  }

  /** `JournalApi`, with the caller's rights. */
  as(caller: Caller): JournalApi {
    const known = this.#apis.get(caller);
    if (known) return known;
    const unguarded = new CallerApi(this.#parts, caller);
    const api = guard(unguarded, caller.grant, withinLimits(unguarded, caller, this.#parts));
    this.#apis.set(caller, api);
    return api;
  }

  /** Whoever can open the database is its admin, so this asks for no permission. */
  admin(tenantId: string): AdminApi {
    checkTenantId(tenantId);
    return new StoreAdminApi(this.#parts, tenantId);
  }

  /** `JournalApi`, with the rights of a token. */
  async authenticate(secret: string | undefined): Promise<Authenticated> {
    const caller = await this.#parts.tokens.authenticate(secret);
    const { rate } = caller.grant;
    return {
      api: this.as(caller),
      grant: caller.grant,
      redaction: this.#parts.redactionRules,
      onRequest: rate && (() => this.#rates.admit(caller.writer.id, rate)),
      onDenied: (summary) => this.#parts.system.recordDenial(caller, summary),
      findUsedKeys: (journalId, keys) => findUsedKeys(this.#parts, caller, journalId, keys),
    };
  }

  /** Rejects unless the store answers now. */
  async checkReadable(): Promise<void> {
    await readKeyRows(this.#parts.database.driver);
  }

  /** Rejects unless the store answers now, and takes writes. */
  async checkHealth(): Promise<void> {
    await checkWritable(this.#parts.database.driver);
    await this.checkReadable();
  }

  /** Finishes the commits that are waiting first. */
  async close(): Promise<void> {
    await this.#upkeep?.stop();
    await closeParts(this.#parts);
  }
}

function startUpkeep(parts: ServiceParts, settings: ServiceSettings, log: DaemonLog): Upkeep {
  const { sealAfterMs = defaultSealAfterMs, keyWindowMs } = settings;
  const upkeep = new Upkeep(log);
  upkeep.every(keyRefreshMs, "looking for new keys", () => parts.keyring.refresh());
  upkeep.every(Math.min(sealCheckMs, sealAfterMs), "sealing", (signal) => parts.sealer.sealDue(sealAfterMs, signal));
  upkeep.every(sealCheckMs, "logging seals", (signal) => parts.sealLog.tend(signal));
  parts.attestation.schedule(upkeep);
  const collect = async (signal: AbortSignal): Promise<void> => {
    const { collectGarbage } = await import("./maintenance/gc.js");
    const { failures } = await collectGarbage(parts, { signal, keyWindowMs });
    if (failures.length > 0) throw new Error(failures.join("; "));
  };
  upkeep.every(gcIntervalMs, "collecting garbage", collect, firstGcDelayMs);
  upkeep.every(gcIntervalMs, "remembering seals", (signal) => learnFromAllSeals(parts, signal), firstGcDelayMs);
  return upkeep;
}
