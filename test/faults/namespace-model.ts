// What docs/namespace.md promises for a journal's files. Each operation gives "ok" or an errno.

export type Mode = "read" | "append" | "update" | "truncate";

export class Journal {
  exists = false;
  isClosed = false;
  sealedSeq: number | undefined;
  /** Of its entries, in order. */
  readonly types: string[] = [];
  readonly #labels = new Set<string>();

  make(): string {
    if (this.exists) return "EEXIST";
    this.exists = true;
    return "ok";
  }

  open(mode: Mode, size: number): Handle | string {
    if (!this.exists) return "ENOENT";
    return mode === "truncate" ? "EPERM" : new Handle(this, mode, size);
  }

  command(line: string): string {
    const [verb, label] = line.split(" ");
    if (!this.exists) return "ENOENT";
    if (verb === "nonsense") return "EINVAL";
    if (label === undefined) {
      if (verb === "close" && !this.isClosed) this.types.push("journal.control.close");
      this.isClosed ||= verb === "close";
      this.sealedSeq = this.types.length;
      return "ok";
    }
    if (this.isClosed) return "EPERM";
    if (this.#labels.has(label) === (verb === "label")) return "ok";
    if (!this.#labels.delete(label)) this.#labels.add(label);
    this.types.push("journal.control.label");
    return "ok";
  }
}

let recordCount = 0;

export class Handle {
  readonly #journal: Journal;
  readonly #mode: Mode;
  readonly #sizeAtOpen: number;
  #unfinished: string | undefined;
  #failure: string | undefined;

  constructor(journal: Journal, mode: Mode, sizeAtOpen: number) {
    this.#journal = journal;
    this.#mode = mode;
    this.#sizeAtOpen = sizeAtOpen;
  }

  /** The text ends the unfinished record, has `count` whole ones, and ends with nothing, half a record or a bad one. */
  write(count: number, ending: string, offset: number): { text: string; outcome: string } {
    const [next, ...whole] = Array.from({ length: count + 1 }, () => `t${recordCount++}`);
    const tail = { whole: "\n", cut: `{"type":"${next}`, bad: "oops\n" }[ending];
    const text = (this.#unfinished ? '"}\n' : "") + whole.map((type) => `{"type":"${type}"}\n`).join("") + tail;
    if (this.#mode === "read") return { text, outcome: "EBADF" };
    if (this.#mode === "update" && offset < this.#sizeAtOpen) return { text, outcome: "EPERM" };
    if (this.#failure) return { text, outcome: this.#failure };

    const completed = this.#unfinished ? [this.#unfinished, ...whole] : whole;
    let failure = ending === "bad" ? "EINVAL" : undefined;
    if (!this.#journal.isClosed) this.#journal.types.push(...completed);
    else if (completed.length > 0) failure = "EPERM";
    this.#unfinished = ending === "cut" && !failure ? next : undefined;
    if (this.#mode === "append") this.#failure = failure;
    return { text, outcome: failure ?? "ok" };
  }

  truncate(): string {
    return this.#mode === "read" ? "EINVAL" : "EPERM";
  }

  close(): string {
    return this.#unfinished ? "EINVAL" : "ok";
  }
}
