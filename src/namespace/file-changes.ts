import { LRUCache } from "lru-cache";
import type { JournalApi } from "../core/api.js";

const maxRememberedFiles = 4096;

/** A file that has grown, and the files that changed with it. */
export interface FileChange {
  path: string;
  derivedPaths: string[];
}

/** Says which files each call has changed, whichever file the call came through. */
export function reportingFileChanges(api: JournalApi, onChange: (change: FileChange) => void): JournalApi {
  // A command that changes nothing must wake nobody, or a watcher that answers with one would never rest.
  const reportedSeqs = new LRUCache<string, number>({ max: maxRememberedFiles });

  function report(folder: string, name: string, derivedNames: string[], seq: number): void {
    const path = `/${folder}/${name}`;
    if (reportedSeqs.get(path) === seq) return;
    reportedSeqs.set(path, seq);
    onChange({ path, derivedPaths: derivedNames.map((derived) => `/${folder}/${derived}`) });
  }
  const reportEntries = (id: string, seq: number): void => report(id, "entries", ["follow", "head"], seq);
  const reportSeal = (id: string, seq: number): void => report(id, "seals", ["head"], seq);

  return {
    ...api,
    async append(id, request) {
      const result = await api.append(id, request);
      reportEntries(id, result.last_seq);
      return result;
    },
    async changeLabels(id, change) {
      const head = await api.changeLabels(id, change);
      reportEntries(id, head.seq);
      return head;
    },
    async closeJournal(id) {
      const head = await api.closeJournal(id);
      reportEntries(id, head.seq);
      reportSeal(id, head.seq);
      return head;
    },
    async sealJournal(id) {
      const seal = await api.sealJournal(id);
      reportSeal(id, seal.seq);
      return seal;
    },
  };
}
