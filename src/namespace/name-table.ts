import { childPlace, type DirectoryEntry, type Node, type Place } from "./node.js";

export interface Row<Scope extends unknown[]> {
  name: string;
  node: new (place: Place, ...scope: Scope) => Node;
  /** For a file that `grep -r` must not meet. */
  unlisted?: true;
}

/** The fixed names of a directory. `Scope` is what their nodes need besides a place, such as a journal's id. */
export class NameTable<Scope extends unknown[]> {
  readonly #rows: readonly Row<Scope>[];

  constructor(rows: readonly Row<Scope>[]) {
    this.#rows = rows;
  }

  child(parent: Place, name: string, ...scope: Scope): Node | undefined {
    const row = this.#rows.find((candidate) => candidate.name === name);
    return row && new row.node(childPlace(parent, name), ...scope);
  }

  list(parent: Place, ...scope: Scope): DirectoryEntry[] {
    return this.#rows
      .filter((row) => !row.unlisted)
      .map(({ name, node }) => ({ name, kind: new node(childPlace(parent, name), ...scope).kind }));
  }
}
