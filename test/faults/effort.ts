import { hash } from "node:crypto";

/** `make faults` sets this. `make test` runs a short cut of the same tests. */
export const isLong = process.env.FAULTS === "long";
export const seed = Number(process.env.FAULT_SEED ?? 1);

export function effort(short: number, long: number): number {
  return isLong ? long : short;
}

/** Choices that depend on the seed and the name alone. */
export function dice(name: string) {
  let throws = 0;
  const below = (limit: number) => hash("sha256", `${seed} ${name} ${throws++}`, "buffer").readUInt32BE() % limit;
  return { below, pick: <Item>(items: readonly Item[]) => items[below(items.length)] };
}

export function report(name: string, figures: object): void {
  if (isLong) process.stdout.write(`${name}: ${JSON.stringify(figures)}\n`);
}
