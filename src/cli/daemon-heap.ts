import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { setHeapGrowth } from "../store/json-threads.js";

/**
 * On a large machine V8 lets garbage grow to three times what is live, which a daemon beside other work should not.
 * With much less than this, full collections come so often during large reads that appends wait for them.
 */
export function keepHeapSmall(): void {
  setHeapGrowth(150);
  // Reads make large buffers and too little other garbage to start a collection, so they start their own.
  setFlagsFromString("--expose-gc");
  // The flag reaches only threads and contexts that start after it.
  globalThis.gc = runInNewContext("gc");
}

/** A request runs through so many small functions that, by default, V8 optimizes them only after some 6,000 requests. */
export function optimizeSooner(): void {
  // Later versions of V8 have a quick middle tier in place of this setting.
  if (process.versions.v8.startsWith("11.")) setFlagsFromString("--interrupt-budget=8000");
}
