import { createHash } from "node:crypto";
import type { Bytes } from "../core/api.js";
import { normalizeArtifactHash } from "../core/entry/artifact.js";
import { invalid } from "../core/entry/fields.js";
import { JournalError } from "../core/errors.js";
import { newId } from "../core/ids.js";
import { rechunk } from "../core/rechunk.js";
import type { StoredArtifact } from "../core/schemas/entry.js";
import { redactStream, type SpanFinder } from "../core/secrets/redact-stream.js";
import type { Queue } from "./queue.js";

const chunkBytes = 1024 * 1024;

/** Artifacts' bytes. Each waits for the entry that attaches it, since a server keeps a lone upload only for a while. */
export class Uploads {
  readonly #queue: Queue;

  constructor(queue: Queue) {
    this.#queue = queue;
  }

  /** Takes the secrets out of text, unless there is an `exactHash`, which the bytes must then have. */
  async add(bytes: Bytes, redactor: SpanFinder, exactHash?: string): Promise<StoredArtifact> {
    const { file, route } = this.#queue;
    const expectedHash = exactHash && normalizeArtifactHash(exactHash);
    const uploadId = newId("req");
    const findings = { isText: true, redacted: false };
    const kept = redactStream(
      bytes instanceof Uint8Array ? [bytes] : bytes,
      expectedHash ? undefined : redactor,
      findings,
    );
    const hasher = createHash("sha256");
    let size = 0;
    await file.commit(() => file.run("insert into uploads values (?, ?, null, ?)", uploadId, route, Date.now()));
    try {
      for await (const chunk of rechunk(kept, chunkBytes)) {
        await file.commit(() => file.run("insert into upload_chunks values (?, ?, ?)", uploadId, size, chunk));
        hasher.update(chunk);
        size += chunk.length;
      }
      const hash = `sha256:${hasher.digest("hex")}`;
      if (expectedHash && hash !== expectedHash) throw invalid(`the bytes have the hash ${hash}, not ${expectedHash}`);
      await file.commit(() => file.run("update uploads set hash = ? where upload_id = ?", hash, uploadId));
      const type = findings.isText ? "text/plain" : "application/octet-stream";
      const { redacted } = findings;
      return { artifact_hash: hash, size_bytes: size, detected_content_type: type, storage_type: "spool", redacted };
    } catch (error) {
      // What cannot be removed now is left for `forgetBefore`.
      await file.commit(() => file.run("delete from uploads where upload_id = ?", uploadId)).catch(() => {});
      throw error;
    }
  }

  /** Undefined if the spool does not hold these bytes. The server may have them already. */
  read(hash: string): AsyncIterable<Buffer> | undefined {
    const { file, route } = this.#queue;
    const upload = file.first<{ id: string }>(
      "select upload_id as id from uploads where route = ? and hash = ?",
      route,
      hash,
    );
    return upload && this.#chunksOf(upload.id);
  }

  /** For use within a commit. */
  remove(hash: string): void {
    this.#queue.file.run("delete from uploads where route = ? and hash = ?", this.#queue.route, hash);
  }

  /** Removes old uploads that no waiting write can attach. For use within a commit. */
  forgetBefore(timeMs: number): void {
    if (this.#queue.waitingJournals().length > 0) return;
    this.#queue.file.run("delete from uploads where route = ? and written_at < ?", this.#queue.route, timeMs);
  }

  /** Another journal's entry may have delivered the same bytes meanwhile. The next try then has no need of them. */
  #requireStillThere(uploadId: string): void {
    if (this.#queue.file.first("select 1 from uploads where upload_id = ?", uploadId)) return;
    throw new JournalError("internal", "an attachment was delivered with another journal while it was being sent");
  }

  async *#chunksOf(uploadId: string): AsyncGenerator<Buffer> {
    const chunkAt = "select bytes from upload_chunks where upload_id = ? and position = ?";
    let position = 0;
    for (;;) {
      const chunk = this.#queue.file.first<{ bytes: Buffer }>(chunkAt, uploadId, position);
      if (!chunk?.bytes.length) return this.#requireStillThere(uploadId);
      yield chunk.bytes;
      position += chunk.bytes.length;
    }
  }
}
