import { existsSync } from "node:fs";
import { formatTime } from "../core/time.js";
import { Queue } from "./queue.js";
import { SpoolFile } from "./spool-file.js";
import { countRefused } from "./spooled-heads.js";

/** What one journal has in the spool. Each entry counts as one write, as does each create, label change and close. */
export interface Backlog {
  journal_id: string;
  server: string;
  /** Names the server together with the token. */
  spool: string;
  undelivered: number;
  /** How many of them will not go out by themselves. */
  refused: number;
  oldest_at: string;
  /** The server's refusal, or else why the last try failed. */
  reason: string | null;
}

export function backlogsIn(file: SpoolFile): Backlog[] {
  const routes = file.all<{ name: string; server: string; trouble: string | null }>(
    "select * from routes order by server",
  );
  return routes.flatMap(({ name, server, trouble }) => {
    const queue = new Queue(file, name);
    return queue.waitingJournals().map((journal) => ({
      journal_id: journal.journal_id,
      server,
      spool: name,
      undelivered: journal.undelivered,
      refused: countRefused(queue, journal),
      oldest_at: formatTime(queue.oldestTime(journal)),
      reason: queue.refused(journal).at(-1)?.refusal ?? trouble,
    }));
  });
}

/** It makes no file where there is none. */
export function readBacklogs(path: string): Backlog[] {
  if (!existsSync(path)) return [];
  const file = new SpoolFile(path);
  try {
    return backlogsIn(file);
  } finally {
    file.close();
  }
}
