import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Logger } from "pino";
import { defaultTenant, ordinaryGrant } from "../access/caller.js";
import type { JournalApi } from "../journal/api.js";

export interface BackendOptions {
  db?: string | undefined;
}

export interface DaemonBackend {
  apiFor(uid: number): JournalApi;
  description: string;
  /** Finishes pending commits. */
  close(): Promise<void>;
}

export function journalHome(): string {
  const dataFolder = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  return resolve(process.env.JOURNAL_HOME || join(dataFolder, "journalfs"));
}

export async function openDaemonBackend(options: BackendOptions, _log?: Logger): Promise<DaemonBackend> {
  const { JournalService } = await import("../service/journal-service.js");
  const service = await JournalService.open({
    home: journalHome(),
    db: options.db || process.env.JOURNAL_DB || undefined,
  });
  return {
    apiFor: (uid) =>
      service.as({ tenantId: defaultTenant, writer: { id: String(uid), type: "uid" }, grant: ordinaryGrant }),
    description: service.description,
    close: () => service.close(),
  };
}
