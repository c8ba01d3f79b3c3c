import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { checkTenantId, defaultTenant } from "../access/caller.js";
import { parseDuration } from "../core/time.js";
import type { ServiceSettings } from "../service/journal-service.js";

export interface StoreOptions {
  db?: string | undefined;
  retryFor?: string | undefined;
  tenant?: string | undefined;
}

export function journalHome(): string {
  const dataFolder = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  return resolve(process.env.JOURNAL_HOME || join(dataFolder, "journalfs"));
}

/** Where each run in progress has its marker and its mount. */
export function runsFolder(): string {
  return join(journalHome(), "runs");
}

/** What mounts and runs with `--spool` have not delivered yet. */
export function spoolFile(): string {
  return join(journalHome(), "spool", "spool.db");
}

/** The key and the memory of `journal witness`. */
export function witnessFile(): string {
  return join(journalHome(), "witness.db");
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
  const {
    JOURNAL_DB,
    JOURNAL_ARTIFACTS,
    JOURNAL_ARTIFACT_QUOTA: quota,
    JOURNAL_REDACT: redact,
    JOURNAL_REDACT_PATTERNS,
  } = process.env;
  if (quota && !/^\d{1,15}$/.test(quota)) throw new Error("JOURNAL_ARTIFACT_QUOTA must be a number of bytes");
  if (redact && redact !== "on" && redact !== "off") throw new Error("JOURNAL_REDACT must be on or off");
  const { JOURNAL_SIGNER: command, JOURNAL_SIGNER_KEY: publicKeyFile } = process.env;
  if (Boolean(command) !== Boolean(publicKeyFile))
    throw new Error("JOURNAL_SIGNER and JOURNAL_SIGNER_KEY must be set together");
  const durationIn = (name: string): number | undefined =>
    process.env[name] ? parseDuration(process.env[name], name) : undefined;
  return {
    signer: command && publicKeyFile ? { command, publicKeyFile } : undefined,
    archiveFolder: process.env.JOURNAL_ARCHIVES || undefined,
    keyWindowMs: durationIn("JOURNAL_KEY_WINDOW"),
    sealAfterMs: durationIn("JOURNAL_SEAL_AFTER"),
    policyFile: process.env.JOURNAL_WITNESSES || undefined,
    tsaUrl: process.env.JOURNAL_TSA || undefined,
    attestEveryMs: durationIn("JOURNAL_ATTEST_EVERY"),
    home: journalHome(),
    db: options.db || JOURNAL_DB || undefined,
    deadlineMs: retryForMs(options),
    artifacts: JOURNAL_ARTIFACTS || undefined,
    artifactQuotaBytes: quota ? Number(quota) : undefined,
    redact: redact !== "off",
    patternsFile: JOURNAL_REDACT_PATTERNS || undefined,
  };
}
