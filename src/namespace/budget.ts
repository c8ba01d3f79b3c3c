export interface BudgetLimits {
  total: number;
  /** For the files under one name of the root, so that a flood of one journal leaves room for the others. */
  share: number;
}

/** Bounds something that handles keep, such as bytes. */
export class Budget {
  readonly #limits: BudgetLimits;
  readonly #refuse: (whose: string, limit: number) => Error;
  readonly #held = new Map<object, number>();
  readonly #shares = new Map<string, number>();
  #total = 0;

  constructor(limits: BudgetLimits, refuse: (whose: string, limit: number) => Error) {
    this.#limits = limits;
    this.#refuse = refuse;
  }

  /** Sets how much `holder`, a handle on `path`, keeps, or throws and changes nothing. Keeping less always succeeds. */
  hold(holder: object, path: string, amount: number): void {
    const change = amount - (this.#held.get(holder) ?? 0);
    if (change === 0) return;
    const name = path.split("/", 2)[1] ?? "";
    const share = (this.#shares.get(name) ?? 0) + change;
    if (this.#total + change > this.#limits.total) throw this.#refuse("the mount", this.#limits.total);
    if (share > this.#limits.share) throw this.#refuse(`/${name}`, this.#limits.share);
    this.#total += change;
    setOrDelete(this.#held, holder, amount);
    setOrDelete(this.#shares, name, share);
  }
}

function setOrDelete<Key>(amounts: Map<Key, number>, key: Key, amount: number): void {
  if (amount > 0) amounts.set(key, amount);
  else amounts.delete(key);
}
