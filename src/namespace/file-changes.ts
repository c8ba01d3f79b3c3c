import type { JournalApi } from "../core/api.js";

/** A file that has grown, and the files that changed with it. */
export interface FileChange {
  path: string;
  derivedPaths: string[];
}

/** Says which files each successful call has changed, whichever file the call came through. */
export function reportingFileChanges(api: JournalApi, onChange: (change: FileChange) => void): JournalApi {
  function reporting(journalId: string, name: string, derivedNames: string[]): <Result>(result: Result) => Result {
    return (result) => {
      const pathOf = (file: string): string => `/${journalId}/${file}`;
      onChange({ path: pathOf(name), derivedPaths: derivedNames.map(pathOf) });
      return result;
    };
  }
  return {
    ...api,
    append: (id, request) => api.append(id, request).then(reporting(id, "entries", ["follow", "head"])),
    changeLabels: (id, change) => api.changeLabels(id, change).then(reporting(id, "entries", ["follow", "head"])),
    closeJournal: (id) => api.closeJournal(id).then(reporting(id, "entries", ["follow", "head", "seals"])),
    sealJournal: (id) => api.sealJournal(id).then(reporting(id, "seals", ["head"])),
  };
}
