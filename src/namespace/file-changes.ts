import { LRUCache } from "lru-cache";
import type { JournalApi } from "../core/api.js";

const maxRememberedFiles = 4096;

/** A file that has grown, and the files that changed with it. */
export interface FileChange {
  path: string;
  derivedPaths: string[];
}

export function newEntriesIn(journalId: string): FileChange {
  return { path: `/${journalId}/entries`, derivedPaths: [`/${journalId}/follow`, `/${journalId}/head`] };
}

function newSealIn(journalId: string): FileChange {
  return { path: `/${journalId}/seals`, derivedPaths: [`/${journalId}/head`] };
}

/** Says which files each call has changed, whichever file the call came through. A spooled call has changed none yet. */
export function reportingFileChanges(api: JournalApi, onChange: (change: FileChange) => void): JournalApi {
  // A command that changes nothing must wake nobody, or a watcher that answers with one would never rest.
  const reportedSeqs = new LRUCache<string, number>({ max: maxRememberedFiles });

  function report(change: FileChange, seq: number): void {
    if (reportedSeqs.get(change.path) === seq) return;
    reportedSeqs.set(change.path, seq);
    onChange(change);
  }

  return {
    ...api,
    async append(id, request) {
      const result = await api.append(id, request);
      if (!result.spooled) report(newEntriesIn(id), result.last_seq);
      return result;
    },
    async changeLabels(id, change) {
      const head = await api.changeLabels(id, change);
      if (!head.spool) report(newEntriesIn(id), head.seq);
      return head;
    },
    async closeJournal(id) {
      const head = await api.closeJournal(id);
      if (!head.spool) for (const change of [newEntriesIn(id), newSealIn(id)]) report(change, head.seq);
      return head;
    },
    async sealJournal(id) {
      const seal = await api.sealJournal(id);
      report(newSealIn(id), seal.seq);
      return seal;
    },
  };
}
