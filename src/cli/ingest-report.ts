import type { ImportListener, SessionOutcome } from "../importer/importer.js";
import type { Problem } from "../importer/session-finder.js";
import { counted } from "../runs/wording.js";
import { column, print, printJson, say } from "./output.js";

/** What became of a session, in the order of the summary. */
const wordsFor = {
  imported: "imported",
  unchanged: "with nothing new",
  recorded: "recorded by journal run",
  running: "being recorded by journal run",
  deleted: "deleted before",
  older_copy: "behind another copy",
  failed: "failed",
};
type Result = keyof typeof wordsFor;

/** Tells the user what `journal ingest` does: a line for each session that it adds to, and the totals. */
export class IngestReport implements ImportListener {
  /** Whether any file was refused, any session failed, or any record has a gap. */
  hasFailed = false;
  readonly #isJson: boolean;
  readonly #isFollowing: boolean;
  /** By the session's file and id. */
  readonly #results = new Map<string, Result>();
  #entries = 0;
  #refusedFiles = 0;
  #current: { outcome: SessionOutcome; done: number; total: number } | undefined;

  constructor({ json = false, follow = false }: { json?: boolean; follow?: boolean }) {
    this.#isJson = json;
    this.#isFollowing = follow;
  }

  get isEmpty(): boolean {
    return this.#results.size + this.#refusedFiles === 0;
  }

  progress(): string {
    if (!this.#current) return `looking for sessions; ${counted(this.#entries, "entry", "entries")} added`;
    const { outcome, done, total } = this.#current;
    return `session ${done + 1} of ${total}; ${counted(this.#entries + outcome.entries, "entry", "entries")} added`;
  }

  onStart(outcome: SessionOutcome, done: number, total: number): void {
    this.#current = { outcome, done, total };
  }

  async onOutcome(outcome: SessionOutcome): Promise<void> {
    const { agent, sessionId, journalId, path, entries, unparsed, error } = outcome;
    this.#current = undefined;
    this.#entries += entries;
    const key = `${path} ${sessionId}`;
    const earlier = this.#results.get(key);
    const result = resultOf(outcome);
    const gaps = [...new Set(outcome.gaps)];
    // A session that is followed comes by many times, and counts as imported once it was.
    const stays = result === "unchanged" && earlier === "imported";
    if (!stays) this.#results.set(key, result);
    this.hasFailed ||= result === "failed" || gaps.length > 0;
    const isNews = entries > 0 || gaps.length > 0 || (result !== earlier && !stays);
    if (!isNews) return;

    for (const gap of gaps) warn(`the record of ${journalId} is incomplete: ${gap}`);
    if (error !== undefined) warn(`cannot import ${path}: ${error}`);
    if (unparsed > 0)
      warn(
        `${path} has text that is no event, kept in ${counted(unparsed, "entry", "entries")} of type ingest.unparsed`,
      );
    if (outcome.awaitsLine && !this.#isFollowing)
      warn(`the last line of ${path} is unfinished, and waits for the next import`);
    if (result === "older_copy")
      warn(`${path} is passed over: ${journalId} is from another copy, and this one has nothing later`);
    if (this.#isJson) {
      const hasJournal = entries > 0 || result === "unchanged" || result === "older_copy";
      const line = { result, agent, session: sessionId, journal_id: hasJournal ? journalId : null, path, entries };
      await printJson({ ...line, unparsed, gaps, error });
    } else if (entries > 0) {
      clearProgress();
      await print(`${journalId}\t${counted(entries, "entry", "entries")}\t${column(path)}\n`);
    }
  }

  async onProblem({ path, message }: Problem): Promise<void> {
    this.hasFailed = true;
    this.#refusedFiles++;
    warn(`cannot import ${path}: ${message}`);
    if (this.#isJson) await printJson({ result: "refused", path, error: message });
  }

  onOutage(error?: Error): void {
    warn(error ? `waiting for the store: ${error.message}` : "the store is back");
  }

  async printTotals(): Promise<void> {
    const results = [...this.#results.values()];
    const kinds = Object.keys(wordsFor) as Result[];
    const counts = kinds.map((kind) => [kind, results.filter((result) => result === kind).length] as const);
    if (this.#isJson) {
      const totals = { sessions: results.length, ...Object.fromEntries(counts), refused: this.#refusedFiles };
      await printJson({ totals: { ...totals, entries: this.#entries } });
      return;
    }
    if (results.length === 0) return;
    const parts = counts.filter(([, count]) => count > 0).map(([kind, count]) => `${count} ${wordsFor[kind]}`);
    const added = counted(this.#entries, "entry", "entries");
    warn(`${counted(results.length, "session", "sessions")}: ${parts.join(", ")}; ${added} added`);
  }
}

function resultOf({ state, entries }: SessionOutcome): Result {
  if (state === "failed") return state;
  if (entries > 0) return "imported";
  return state === "current" || state === "stopped" ? "unchanged" : state;
}

function warn(message: string): void {
  clearProgress();
  say(message);
}

function clearProgress(): void {
  if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
}
