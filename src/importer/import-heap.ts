import { setFlagsFromString } from "node:v8";

/** An import makes garbage fast, and V8 would answer by giving some 50 MB to young objects. */
export function keepYoungHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
}

/** A large event is copied several times on its way. V8 would collect the copies late, and they would add up. */
export function collectGarbage(): void {
  globalThis.gc?.();
}
