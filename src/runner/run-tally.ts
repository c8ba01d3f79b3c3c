import type { AppendRequest, JournalApi } from "../core/api.js";
import { observedTypes } from "../runs/observed-entries.js";
import { RunChanges } from "../runs/run-changes.js";
import type { RunEntry } from "../runs/run-entry.js";
import { isAgentsType } from "../runs/run-entry.js";
import { counted } from "../runs/wording.js";

/** Our own entries have their type before their summary, and those that users write mostly do. */
const typeMember = /"type" ?: ?"([a-z_.]+)"/;
const openingBytes = 4096;
const mayBeNeeded = /^(?:run|fs)\./;

/** Sees what a run stores, from whichever source, and counts it. Reading it back would need a right that a runner may lack. */
export class RunTally {
  /** Is told the type of each entry, in order. */
  onEntry: (type: string) => void = () => {};
  readonly #changes = new RunChanges();
  readonly #counts = new Map<string, number>();
  #hasAgent = false;
  /** It stands in for the seq, which a spooled entry does not have yet. Only the order matters. */
  #entries = 0;

  /** The same api, with each append that succeeds counted. */
  watching(api: JournalApi): JournalApi {
    return {
      ...api,
      append: async (journalId, request) => {
        const result = await api.append(journalId, request);
        this.#add(request);
        return result;
      },
    };
  }

  /** The counts in a line, or undefined if nothing was observed or claimed. */
  describe(): string | undefined {
    const { files: seen, idleEdits } = this.#changes.compare();
    const files = seen.filter(({ change }) => change !== "restored");
    const sizeOf = (some: typeof files): number => some.reduce((total, file) => total + (file.files ?? 1), 0);
    const unaccounted = sizeOf(files.filter((file) => !file.is_accounted));
    const counts: [number, string, string][] = [
      [sizeOf(files), "file changed", "files changed"],
      [this.#hasAgent ? unaccounted : 0, "with no reported edit", "with no reported edit"],
      [idleEdits.length, "reported edit changed nothing that lasted", "reported edits changed nothing that lasted"],
      [this.#counts.get(observedTypes.commit) ?? 0, "commit", "commits"],
      [this.#counts.get(observedTypes.process) ?? 0, "program started", "programs started"],
      [this.#counts.get(observedTypes.connection) ?? 0, "connection", "connections"],
      [this.#changes.unwatchedFolders, "folder not watched", "folders not watched"],
    ];
    const parts = counts.filter(([count]) => count > 0).map((each) => counted(...each));
    return parts.length === 0 ? undefined : parts.join(", ");
  }

  #add({ entries, source = "self_reported" }: AppendRequest): void {
    for (const text of entries) {
      this.#entries++;
      const opening = typeof text === "string" ? text : text.toString("latin1", 0, openingBytes);
      const type = typeMember.exec(opening)?.[1] ?? "";
      this.onEntry(type);
      if (source === "gateway_observed") this.#counts.set(type, (this.#counts.get(type) ?? 0) + 1);
      this.#hasAgent ||= isAgentsType(type);
      const isNeeded = mayBeNeeded.test(type) || (type.startsWith("tool.call.") && mayBeEdit(opening));
      if (isNeeded) this.#changes.add(asStored(String(text), this.#entries, source));
    }
  }
}

/** The service has taken the text, so its members have their right forms. */
function asStored(text: string, seq: number, source: RunEntry["source"]): RunEntry {
  const given = JSON.parse(text);
  return {
    seq,
    source,
    type: given.type,
    status: given.status || null,
    subjects: given.subjects ?? [],
    correlation_id: given.correlation_id ?? null,
    occurred_at: given.occurred_at || new Date().toISOString(),
    summary: given.summary ?? null,
    artifact_refs: given.artifacts ?? [],
  };
}

function mayBeEdit(opening: string): boolean {
  return opening.includes('"action:edit"') || (opening.includes('"action:shell"') && opening.includes('"file:'));
}
