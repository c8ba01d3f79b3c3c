import type { StorageType } from "../store/tables/schema.js";

/** Keeps encrypted bytes under an id that is used once. Failures are `JournalError`s. */
export interface BlobBackend {
  readonly type: StorageType;
  /** Resolves once the bytes are durable. */
  put(blobId: string, bytes: AsyncIterable<Buffer>): Promise<void>;
  /** From `start` up to `end`, or fewer bytes where the blob is shorter or missing. */
  get(blobId: string, start: number, end: number): AsyncIterable<Buffer>;
  /** Undefined when there is no such blob. Like `get`, it rejects with `storage_inconsistency` if the blob may be missing. */
  sizeOf(blobId: string): Promise<number | undefined>;
  /** Also takes away what an unfinished `put` left. Rejects with `forbidden` when the place works, but keeps this blob. */
  delete(blobId: string): Promise<void>;
}
