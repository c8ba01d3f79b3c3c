// On a bucket that keeps versions, a plain delete only hides an object behind a marker. So each version is deleted by its id.
import type { S3 } from "@aws-sdk/client-s3";
import { JournalError } from "../core/errors.js";
import { isS3Error, throwUnavailable, unlessWithheld } from "./s3-errors.js";

export interface S3Object {
  Bucket: string;
  Key: string;
}

/** The id of an object that was written while its bucket kept no versions. */
const unversionedId = "null";
const probeName = "versioning-probe";
/** A client serves one bucket, and a bucket that has kept versions cannot go back. */
const clientsOfVersionedBuckets = new WeakSet<S3>();

/** Resolves only once no version of the object is left. Rejects with `forbidden` where S3 keeps one. */
export async function deleteWholly(client: S3, object: S3Object): Promise<void> {
  await deleteVersions(client, object);
  await abortUploads(client, object);
}

async function deleteVersions(client: S3, object: S3Object): Promise<void> {
  const deleted = new Set<string>();
  // Listing again reaches a further page, and shows that the deletes took effect.
  for (;;) {
    const versionIds = await listVersionIds(client, object);
    if (versionIds === undefined) return deleteUnlisted(client, object);
    if (versionIds.length === 0) return;
    for (const versionId of versionIds) {
      if (deleted.has(versionId)) throw stillStored(object, "it is listed after it was deleted");
      await deleteVersion(client, object, versionId);
      deleted.add(versionId);
    }
  }
}

/** The markers come last, so that a delete that is refused brings nothing back into view. */
async function listVersionIds(client: S3, { Bucket, Key }: S3Object): Promise<string[] | undefined> {
  const listing = await client.listObjectVersions({ Bucket, Prefix: Key }).catch(unlessWithheld);
  if (!listing) return undefined;
  const all = [...(listing.Versions ?? []), ...(listing.DeleteMarkers ?? [])];
  return all.filter((version) => version.Key === Key).map((version) => version.VersionId ?? unversionedId);
}

async function deleteVersion(client: S3, object: S3Object, versionId: string): Promise<void> {
  const remedy = "Object Lock holds it, or the credentials lack s3:DeleteObjectVersion";
  try {
    await client.deleteObject({ ...object, VersionId: versionId });
  } catch (cause) {
    // Another collector was quicker.
    if (isS3Error(cause, "NoSuchVersion", "NoSuchKey")) return;
    // Some servers call a locked version an invalid request.
    if (!isS3Error(cause, "AccessDenied", "InvalidRequest")) throwUnavailable(cause);
    // A bucket without versions needs no right to delete them.
    if (versionId === unversionedId) return deletePlainly(client, object, remedy);
    throw stillStored(object, remedy, cause);
  }
}

async function deleteUnlisted(client: S3, object: S3Object): Promise<void> {
  const remedy = "allow s3:ListBucketVersions and s3:DeleteObjectVersion";
  await deletePlainly(client, object, remedy);
  // Some servers tell of no marker when an earlier try has left one, so the bucket is tried with a fresh object.
  if (await keepsVersions(client, object)) throw stillStored(object, `the bucket keeps versions: ${remedy}`);
}

async function keepsVersions(client: S3, { Bucket, Key }: S3Object): Promise<boolean> {
  if (clientsOfVersionedBuckets.has(client)) return true;
  const probe = { Bucket, Key: Key.replace(/[^/]*$/, probeName) };
  const written = await client.putObject({ ...probe, Body: Buffer.alloc(0) }).catch(unlessWithheld);
  const deleted = await client.deleteObject(probe).catch(throwUnavailable);
  // Another collector's probe may take the marker, but not the version.
  const isVersioned = deleted.DeleteMarker === true || (written?.VersionId ?? unversionedId) !== unversionedId;
  if (isVersioned) clientsOfVersionedBuckets.add(client);
  return isVersioned;
}

async function deletePlainly(client: S3, object: S3Object, remedy: string): Promise<void> {
  const reply = await client.deleteObject(object).catch((cause) => {
    if (isS3Error(cause, "AccessDenied")) throw stillStored(object, "the credentials lack s3:DeleteObject", cause);
    return throwUnavailable(cause);
  });
  if (reply.DeleteMarker) throw stillStored(object, `the bucket keeps versions: ${remedy}`);
}

/** Only a crash in mid-upload leaves parts, so the right to look for them is optional. */
async function abortUploads(client: S3, object: S3Object): Promise<void> {
  const listing = await client
    .listMultipartUploads({ Bucket: object.Bucket, Prefix: object.Key })
    .catch(unlessWithheld);
  const uploads = listing?.Uploads?.filter(({ Key }) => Key === object.Key) ?? [];
  for (const { UploadId } of uploads) {
    try {
      await client.abortMultipartUpload({ ...object, UploadId });
    } catch (cause) {
      if (isS3Error(cause, "AccessDenied"))
        throw stillStored(object, "the credentials lack s3:AbortMultipartUpload for its parts", cause);
      if (!isS3Error(cause, "NoSuchUpload")) throwUnavailable(cause);
    }
  }
}

function stillStored({ Bucket, Key }: S3Object, why: string, cause?: unknown): JournalError {
  return new JournalError("forbidden", `s3://${Bucket}/${Key} is still stored (${why})`, { cause });
}
