import { close, constants, openSync, read, writeSync } from "node:fs";
import { join } from "node:path";
import { Duplex } from "node:stream";
import type { HalfDuplex } from "./http-transport.js";

export const channelFileName = "_http";
const readBytes = 1024 * 1024;

/** One HTTP exchange with a mount's daemon. A read and a write at once on its descriptor would deadlock. */
export class MountChannel extends Duplex implements HalfDuplex {
  readonly #path: string;
  #descriptor = -1;
  readonly #buffer: Buffer = Buffer.allocUnsafe(readBytes);
  #hasTurned = false;
  #wantsRead = false;
  #isReading = false;

  constructor(mountDir: string) {
    super();
    this.#path = join(mountDir, channelFileName);
  }

  turn(): void {
    this.#hasTurned = true;
    if (this.#wantsRead) this._read();
  }

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error) => void): void {
    try {
      if (this.#descriptor < 0) this.#descriptor = openSync(this.#path, constants.O_RDWR);
      for (let written = 0; written < chunk.length; ) written += writeSync(this.#descriptor, chunk, written);
    } catch (error) {
      done(error as Error);
      return;
    }
    done();
  }

  override _read(): void {
    this.#wantsRead = true;
    if (!this.#hasTurned || this.#isReading || this.destroyed) return;
    this.#isReading = true;
    const buffer = this.#buffer;
    read(this.#descriptor, buffer, 0, readBytes, null, (error, length) => {
      this.#isReading = false;
      if (this.destroyed) this.#close();
      else if (error) this.destroy(error);
      // The first byte only says that the daemon is there.
      else if (length === 1) this._read();
      else this.push(length === 0 ? null : Buffer.from(buffer.subarray(1, length)));
    });
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (this.#descriptor >= 0 && !this.#isReading) this.#close();
    done(error);
  }

  /** It fails when the daemon has gone, which the exchange has reported already. */
  #close(): void {
    close(this.#descriptor, () => {});
  }
}
