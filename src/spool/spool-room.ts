import type { Meter } from "../access/metered.js";
import { JournalError } from "../core/errors.js";
import type { SpoolFile } from "./spool-file.js";

export const defaultSpoolLimitBytes: number = 1024 ** 3;
/** Other processes write to the spool too, so a measurement is soon out of date. */
const measurementLifeMs = 100;

/** The spool's size limit. A runner can always record that it reached it. */
export class SpoolRoom implements Meter {
  readonly #file: SpoolFile;
  readonly #limitBytes: number;
  #usedBytes = 0;
  #measuredAtMs = Number.NEGATIVE_INFINITY;

  constructor(file: SpoolFile, limitBytes: number) {
    this.#file = file;
    this.#limitBytes = limitBytes;
  }

  take(bytes: number, isLastWords: boolean): void {
    const fits = (): boolean => this.#usedBytes + bytes <= this.#limitBytes;
    if (!fits() || performance.now() - this.#measuredAtMs > measurementLifeMs) {
      this.#usedBytes = this.#file.usedBytes();
      this.#measuredAtMs = performance.now();
    }
    if (!fits() && !isLastWords) {
      const remedy = 'see "journal status" for what holds it up, or raise --spool-limit';
      throw new JournalError(
        "storage_full",
        `this write would pass the spool's limit of ${this.#limitBytes} bytes: ${remedy}`,
      );
    }
    this.#usedBytes += bytes;
  }
}
