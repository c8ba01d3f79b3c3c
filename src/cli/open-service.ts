import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Logger } from "pino";
import { checkTenantId, defaultTenant } from "../access/caller.js";
import { parseDuration } from "../journal/time.js";
import type { JournalService, ServiceSettings } from "../service/journal-service.js";

export interface StoreOptions {
  db?: string | undefined;
  retryFor?: string | undefined;
  tenant?: string | undefined;
}

export function journalHome(): string {
  const dataFolder = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  return resolve(process.env.JOURNAL_HOME || join(dataFolder, "journalfs"));
}

export function retryForMs(options: StoreOptions): number | undefined {
  const text = options.retryFor || process.env.JOURNAL_RETRY_FOR;
  return text ? parseDuration(text, "--retry-for") : undefined;
}

export function tenantOf(options: StoreOptions): string {
  const tenantId = options.tenant ?? (process.env.JOURNAL_TENANT || defaultTenant);
  checkTenantId(tenantId);
  return tenantId;
}

export function serviceSettings(options: StoreOptions): ServiceSettings {
  return {
    home: journalHome(),
    db: options.db || process.env.JOURNAL_DB || undefined,
    deadlineMs: retryForMs(options),
  };
}

/** With a `log`, the service is a daemon's: it needs its keys at once, and does its upkeep in the background. */
export async function openService(options: StoreOptions, log?: Logger): Promise<JournalService> {
  const { JournalService } = await import("../service/journal-service.js");
  return JournalService.open({ ...serviceSettings(options), daemonLog: log });
}

export async function withService<Result>(
  options: StoreOptions,
  work: (service: JournalService) => Promise<Result>,
): Promise<Result> {
  const service = await openService(options);
  return work(service).finally(() => service.close());
}
