import { Readable } from "node:stream";
import { type GetObjectCommandOutput, S3 } from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import { JournalError } from "../core/errors.js";
import type { BlobBackend } from "./blob-backend.js";
import { deleteWholly, type S3Object } from "./s3-deletion.js";
import { isS3Error, throwUnavailable, unlessWithheld } from "./s3-errors.js";

const partBytes = 8 * 1024 * 1024;
const defaultSilenceMs = 20_000;
/** Each paused reader holds a connection for a while, and other requests must not queue behind them. */
const agentOptions = { maxSockets: Number.POSITIVE_INFINITY };

/** Credentials, region and endpoint come from the usual AWS variables and files. */
export class S3Backend implements BlobBackend {
  readonly type = "s3";
  readonly #bucket: string;
  readonly #prefix: string;
  readonly #client: S3;
  readonly #silenceMs: number;

  /** `url` is `s3://bucket/prefix`. A connection on which nothing moves for `silenceMs` is dropped. */
  constructor(url: string, silenceMs: number = defaultSilenceMs) {
    this.#silenceMs = silenceMs;
    // The SDK would print seven lines about its future versions, at each command.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
    const [bucket = "", ...folders] = url.slice("s3://".length).split("/");
    this.#bucket = bucket;
    this.#prefix = folders
      .filter((folder) => folder !== "")
      .map((folder) => `${folder}/`)
      .join("");
    const hasCustomEndpoint = Boolean(process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL);
    this.#client = new S3({
      // Servers other than Amazon's often lack bucket host names and the newer checksums.
      ...(hasCustomEndpoint && { forcePathStyle: true, requestChecksumCalculation: "WHEN_REQUIRED" }),
      // Each chunk is authenticated as it is decrypted.
      responseChecksumValidation: "WHEN_REQUIRED",
      requestHandler: {
        connectionTimeout: 5000,
        socketTimeout: silenceMs,
        httpAgent: agentOptions,
        httpsAgent: agentOptions,
      },
    });
  }

  async put(blobId: string, bytes: AsyncIterable<Buffer>): Promise<void> {
    const params = { ...this.#object(blobId), Body: Readable.from(bytes, { objectMode: false }) };
    const upload = new Upload({ client: this.#client, params, partSize: partBytes, queueSize: 2 });
    await upload.done().catch(throwUnavailable);
  }

  /**
   * While the reader pauses, the connection is idle, and either end may drop it. A blob never changes, so the rest is
   * then asked for anew.
   */
  async *get(blobId: string, start: number, end: number): AsyncGenerator<Buffer> {
    let offset = start;
    while (offset < end) {
      const reply = await this.#getRange(blobId, offset, end);
      if (typeof reply === "string") return;
      const firstOffset = offset;
      let waitingSinceMs = performance.now();
      try {
        for await (const chunk of reply.Body as Readable) {
          offset += chunk.length;
          yield chunk;
          waitingSinceMs = performance.now();
        }
        return;
      } catch (error) {
        // A connection that was dropped during a pause fails as soon as it is read again.
        const wasServerSilent = performance.now() - waitingSinceMs > this.#silenceMs / 2;
        if (wasServerSilent || offset === firstOffset) throwUnavailable(error);
      }
    }
  }

  /** It asks for a byte, since the answer to a HEAD has no code that tells a missing key from bad credentials or a missing bucket. */
  async sizeOf(blobId: string): Promise<number | undefined> {
    const reply = await this.#getRange(blobId, 0, 1);
    if (reply === "missing") return undefined;
    if (reply === "short") return 0;
    await reply.Body?.transformToByteArray().catch(throwUnavailable);
    return Number(reply.ContentRange?.split("/")[1] ?? reply.ContentLength);
  }

  delete(blobId: string): Promise<void> {
    return deleteWholly(this.#client, this.#object(blobId));
  }

  async #getRange(blobId: string, start: number, end: number): Promise<GetObjectCommandOutput | "missing" | "short"> {
    const object = this.#object(blobId);
    try {
      return await this.#client.getObject({ ...object, Range: `bytes=${start}-${end - 1}` });
    } catch (error) {
      if (isS3Error(error, "NoSuchKey")) return "missing";
      if (isS3Error(error, "InvalidRange")) return "short";
      // A wrong key, a wrong secret and an expired token each have another code.
      if (isS3Error(error, "AccessDenied")) return this.#explainDenial(object, error);
      return throwUnavailable(error);
    }
  }

  /** S3 also denies a read of a key that does not exist, unless the caller may list the whole bucket. */
  async #explainDenial({ Bucket, Key }: S3Object, cause: unknown): Promise<"missing"> {
    const listing = await this.#client.listObjectsV2({ Bucket, Prefix: Key, MaxKeys: 1 }).catch(unlessWithheld);
    if (!listing) {
      throw new JournalError(
        "storage_inconsistency",
        "S3 denies access to the artifact's bytes: either they are missing, or the credentials may not read them " +
          "(allow s3:ListBucket to tell which)",
        { cause },
      );
    }
    if (listing.Contents?.[0]?.Key !== Key) return "missing";
    throw new JournalError("unavailable", "the artifact's bytes are in S3, but the credentials may not read them", {
      cause,
    });
  }

  #object(blobId: string): S3Object {
    return { Bucket: this.#bucket, Key: this.#prefix + blobId };
  }
}
