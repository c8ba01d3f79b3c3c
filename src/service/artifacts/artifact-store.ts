import { createHash, randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Caller } from "../../access/caller.js";
import type { BlobBackends } from "../../blobs/blob-backends.js";
import { BlobCipher, damagedBlob } from "../../blobs/blob-cipher.js";
import type { ByteRange, Bytes } from "../../core/api.js";
import { actorName, invalid } from "../../core/entry/fields.js";
import { hasCode, JournalError } from "../../core/errors.js";
import { Pacer } from "../../core/pacer.js";
import type { ArtifactRef, StoredArtifact } from "../../core/schemas/entry.js";
import { redactStream, type SpanFinder } from "../../core/secrets/redact-stream.js";
import type { Database } from "../../store/database.js";
import {
  type ArtifactRow,
  condemnLooseBlob,
  deleteLooseBlob,
  findArtifact,
  insertArtifact,
  type LooseBlobRow,
  lockArtifact,
  putLooseBlob,
  putUpload,
  recordPlace,
  replaceBlob,
  type UploadRow,
  uploadOverheadBytes,
  waitingBytes,
} from "../../store/tables/artifact-rows.js";
import type { Keyring } from "../keyring.js";

export const defaultArtifactQuotaBytes: number = 4 * 1024 ** 3;

/** Attaching one artifact to many entries must not read it whole each time. */
const trustSoundBlobs = { max: 10_000, ttl: 60_000 };

export interface UploadRules {
  /** Takes secrets out of text. */
  redactor?: SpanFinder | undefined;
  expectedHash?: string | undefined;
  isExemptFromQuota?: boolean;
}

/** Artifacts' bytes. A blob is recorded as loose before it is written, and becomes an artifact only once it is durable. */
export class ArtifactStore {
  readonly #database: Database;
  readonly #keyring: Keyring;
  readonly #backends: BlobBackends;
  readonly #quotaBytes: number;
  /** The uploads in progress. They count towards the quota before they have a row. */
  readonly #arriving = new Set<{ owner: string; bytes: number }>();
  /** The ids of blobs that were lately written, or read whole. */
  readonly #soundBlobs = new LRUCache<string, true>(trustSoundBlobs);

  constructor(database: Database, keyring: Keyring, backends: BlobBackends, quotaBytes: number) {
    this.#database = database;
    this.#keyring = keyring;
    this.#backends = backends;
    this.#quotaBytes = quotaBytes;
  }

  async upload(
    { tenantId, writer: identity }: Omit<Caller, "grant">,
    bytes: Bytes,
    rules: UploadRules,
  ): Promise<StoredArtifact> {
    const writer = actorName(identity);
    const place = this.#backends.placeForNew;
    const backend = await this.#backends.at(place);
    const key = this.#keyring.current("artifact");
    const loose = { blob_id: randomBytes(16).toString("hex"), ...place, started_at: Date.now() };
    const cipher = new BlobCipher(loose.blob_id, key);
    const findings = { isText: true, redacted: false };
    const hash = createHash("sha256");
    const arriving = { owner: `${tenantId} ${writer}`, bytes: 0 };
    const roomBytes = rules.isExemptFromQuota
      ? Number.POSITIVE_INFINITY
      : this.#quotaBytes - uploadOverheadBytes - (await waitingBytes(this.#database, tenantId, writer));
    const checkQuota = (): void => this.#checkQuota(arriving.owner, roomBytes);
    async function* measured(): AsyncGenerator<Buffer> {
      const pacer = new Pacer();
      for await (const chunk of redactStream(bytes instanceof Uint8Array ? [bytes] : bytes, rules.redactor, findings)) {
        arriving.bytes += chunk.length;
        checkQuota();
        hash.update(chunk);
        yield chunk;
        if (pacer.isDue) await pacer.pause();
      }
    }

    checkQuota();
    await this.#database.run(putLooseBlob(loose));
    this.#arriving.add(arriving);
    let isAdopted = false;
    try {
      await backend.put(loose.blob_id, cipher.encrypt(measured()));
      const described = {
        artifact_hash: `sha256:${hash.digest("hex")}`,
        size_bytes: arriving.bytes,
        storage_type: backend.type,
      };
      if ((rules.expectedHash ?? described.artifact_hash) !== described.artifact_hash) {
        throw invalid(`the bytes have the hash ${described.artifact_hash}, not ${rules.expectedHash}`);
      }
      const binding = cipher.binding(tenantId, described.artifact_hash, described.size_bytes);
      const row = {
        ...described,
        ...place,
        tenant_id: tenantId,
        blob_id: loose.blob_id,
        key_id: key.id,
        binding,
        created_at: Date.now(),
      };
      isAdopted = await this.#adopt(row, loose, { writer, redacted: findings.redacted ? 1 : 0 });
      if (isAdopted) this.#soundBlobs.set(row.blob_id, true);
      return {
        ...described,
        detected_content_type: findings.isText ? "text/plain" : "application/octet-stream",
        redacted: findings.redacted,
      };
    } finally {
      this.#arriving.delete(arriving);
      // What cannot be cleared now is still recorded as loose, for the collector.
      if (!isAdopted) await this.deleteLooseBlob(loose).catch(() => {});
    }
  }

  async *read(tenantId: string, ref: ArtifactRef, range: ByteRange = {}): AsyncGenerator<Buffer> {
    const row = await findArtifact(this.#database, tenantId, ref.hash);
    if (!row) throw new JournalError("gone", `the bytes of artifact ${ref.name} are no longer kept`);
    yield* this.#decrypt(row, ref, range);
  }

  /** The blob as it is stored, encrypted. It needs no key, and rejects if the blob is lost. */
  async *openStored(row: ArtifactRow): AsyncGenerator<Buffer> {
    const backend = await this.#backends.holding(row);
    const size = await backend.sizeOf(row.blob_id);
    if (!size) throw damagedBlob();
    yield* backend.get(row.blob_id, 0, size);
  }

  /** The ids of those blobs of the artifacts that are lost or damaged. */
  async findLostBlobs(tenantId: string, hashes: Iterable<string>): Promise<Set<string>> {
    const lost = new Set<string>();
    for (const hash of hashes) {
      const row = await findArtifact(this.#database, tenantId, hash);
      if (!row) continue;
      const isSound = this.#soundBlobs.has(row.blob_id) ? await this.#hasItsSize(row) : await this.#readsWhole(row);
      if (!isSound) lost.add(row.blob_id);
    }
    return lost;
  }

  /** Earlier versions did not record where they put a blob. This does, if the blob is where new ones go. */
  async recordPlace(row: ArtifactRow): Promise<void> {
    const place = await this.#backends.find(row).catch(() => undefined);
    if (place) await this.#database.run(recordPlace(row, place));
  }

  /** Says whether it deleted the blob. It does nothing to one that an artifact has taken, or that is out of reach. */
  async deleteLooseBlob(loose: LooseBlobRow): Promise<boolean> {
    const condemnedRows = await this.#database.run(condemnLooseBlob(loose.blob_id));
    if (condemnedRows === 0) return false;
    const place = await this.#backends.placeToDeleteFrom(loose);
    // After a delete that stops halfway the blob may not be found here again, and the next try must not go elsewhere.
    if (place.location !== loose.location)
      await this.#database.run(putLooseBlob({ ...loose, ...place, started_at: 0 }));
    if (!(await this.#backends.delete(place, loose.blob_id))) return false;
    await this.#database.run(deleteLooseBlob({ ...loose, started_at: 0 }));
    return true;
  }

  #cipherOf(row: ArtifactRow, name: string): BlobCipher {
    const key = this.#keyring.find("artifact", row.key_id);
    if (key) return new BlobCipher(row.blob_id, key);
    throw new JournalError(
      "internal",
      `the keys folder lacks the key that encrypts artifact ${name} (artifact.${row.key_id}): set JOURNAL_HOME to the home that has it, or copy it from there`,
    );
  }

  async *#decrypt(
    row: ArtifactRow,
    ref: Pick<ArtifactRef, "name" | "hash" | "size_bytes">,
    range: ByteRange,
  ): AsyncGenerator<Buffer> {
    const cipher = this.#cipherOf(row, ref.name);
    if (row.binding !== cipher.binding(row.tenant_id, ref.hash, ref.size_bytes)) throw damagedBlob();
    const { offset = 0, length = ref.size_bytes } = range;
    const end = Math.min(offset + length, ref.size_bytes);
    // An empty artifact still has a chunk to authenticate.
    if (offset >= end && ref.size_bytes > 0) return;
    const backend = await this.#backends.holding(row);
    yield* cipher.decrypt(backend, ref.size_bytes, Math.min(offset, end), end);
  }

  async #hasItsSize(row: ArtifactRow): Promise<boolean> {
    const storedSize = this.#cipherOf(row, row.artifact_hash).storedSize(row.size_bytes);
    try {
      const backend = await this.#backends.holding(row);
      return (await backend.sizeOf(row.blob_id)) === storedSize;
    } catch (error) {
      if (hasCode(error, "storage_inconsistency")) return false;
      throw error;
    }
  }

  /** Rejects when it cannot tell, as when the blob's store is away. */
  async #readsWhole(row: ArtifactRow): Promise<boolean> {
    const ref = { name: row.artifact_hash, hash: row.artifact_hash, size_bytes: row.size_bytes };
    this.#soundBlobs.delete(row.blob_id);
    try {
      for await (const _chunk of this.#decrypt(row, ref, {})) {
        // Decrypting a chunk authenticates it.
      }
    } catch (error) {
      if (hasCode(error, "storage_inconsistency")) return false;
      throw error;
    }
    this.#soundBlobs.set(row.blob_id, true);
    return true;
  }

  /**
   * False when the tenant has these bytes already, and they can be read. A blob that cannot gives way to the new one,
   * which mends the older entries too. The writer may attach the bytes either way.
   */
  async #adopt(
    row: ArtifactRow,
    loose: LooseBlobRow,
    upload: Pick<UploadRow, "writer" | "redacted">,
  ): Promise<boolean> {
    const { tenant_id, artifact_hash, size_bytes } = row;
    const known = await findArtifact(this.#database, tenant_id, artifact_hash);
    const isUnreadable = known !== undefined && !(await this.#readsWhole(known).catch(() => false));
    const outcome = await this.#database.findOrInsert(async (transaction) => {
      const existing = await lockArtifact(transaction, tenant_id, artifact_hash);
      const takesBlob = !existing || (isUnreadable && existing.blob_id === known.blob_id);
      if (takesBlob) {
        if ((await transaction.run(deleteLooseBlob(loose))) === 0) {
          // The collector gave up on this upload, which has written more since.
          await transaction.run(putLooseBlob({ ...loose, started_at: 0 }));
          return "collected";
        }
        await transaction.write(existing ? replaceBlob(existing, row) : [insertArtifact(row)]);
      }
      await transaction.run(putUpload({ tenant_id, artifact_hash, ...upload, size_bytes, waiting_since: Date.now() }));
      return takesBlob || existing.blob_id === row.blob_id;
    });
    if (outcome === "collected")
      throw new JournalError("unavailable", "the upload outlasted the grace period; send it again");
    return outcome;
  }

  #checkQuota(owner: string, roomBytes: number): void {
    let bytes = 0;
    for (const upload of this.#arriving) if (upload.owner === owner) bytes += upload.bytes;
    if (bytes <= roomBytes) return;
    throw new JournalError(
      "payload_too_large",
      `this writer's uploads that no entry refers to would pass the quota of ${this.#quotaBytes} bytes: attach them, or wait for them to expire`,
    );
  }
}
