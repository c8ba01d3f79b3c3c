import { existsSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";
import { hasCode, JournalError } from "../core/errors.js";
import type { Database } from "../store/database.js";
import type { BlobPlace, BlobRow } from "../store/tables/artifact-rows.js";
import type { BlobBackend } from "./blob-backend.js";
import { damagedBlob } from "./blob-cipher.js";
import { DatabaseBackend } from "./database-backend.js";
import { FolderBackend } from "./folder-backend.js";

const inDatabase: BlobPlace = { storage_type: "db", location: null };

/**
 * Where new blobs go, and how to find older ones. A folder inside the home is recorded by its path from there, so that
 * the home can be moved. A blob's id is random, so a copy that has the id is that blob, wherever it lies.
 */
export class BlobBackends {
  readonly placeForNew: BlobPlace;
  readonly #database: Database;
  readonly #home: string;
  readonly #defaultFolder: BlobPlace;
  readonly #buckets = new Map<string, Promise<BlobBackend>>();

  /** `defaultFolder` lies directly in the home. `setting` is a folder, `db` or `s3://bucket/prefix`. */
  constructor(database: Database, defaultFolder: string, setting: string | undefined) {
    this.#database = database;
    this.#home = dirname(resolve(defaultFolder));
    this.#defaultFolder = this.#placeOf(defaultFolder);
    // Daemons that share a database server must each see every artifact.
    this.placeForNew = this.#placeOf(setting ?? (database.driver.file ? defaultFolder : "db"));
  }

  /** Loads now what the first upload would have to. */
  async preload(): Promise<void> {
    await this.at(this.placeForNew);
  }

  async at({ storage_type: type, location }: BlobPlace): Promise<BlobBackend> {
    if (type === "db") return new DatabaseBackend(this.#database);
    if (location === null)
      throw new JournalError("internal", "the artifact is in S3, but JOURNAL_ARTIFACTS names no bucket here");
    if (type === "folder") return new FolderBackend(resolve(this.#home, location));
    // The AWS SDK is slow to load, so it is loaded at first use.
    const bucket = this.#buckets.get(location) ?? import("./s3-backend.js").then((s3) => new s3.S3Backend(location));
    this.#buckets.set(location, bucket);
    return bucket;
  }

  /** The backend to read the blob from. It gives no bytes if the blob is lost. */
  async holding(blob: BlobRow): Promise<BlobBackend> {
    const places = this.#placesFor(blob);
    const found = places.length > 1 ? await this.#firstHolding(places, blob.blob_id) : undefined;
    return this.at(found ?? (places[0] as BlobPlace));
  }

  /** Where the blob is now, if anywhere. */
  async find(blob: BlobRow): Promise<BlobPlace | undefined> {
    return this.#firstHolding(this.#placesFor(blob), blob.blob_id);
  }

  /** If the blob was copied to a place of ours, the recorded one may belong to the store that this is a copy of. */
  async placeToDeleteFrom(blob: BlobRow): Promise<BlobPlace> {
    const [recorded, ...others] = this.#placesFor(blob) as [BlobPlace, ...BlobPlace[]];
    try {
      return (await this.#firstHolding(others, blob.blob_id)) ?? recorded;
    } catch (error) {
      // We read what is in our own bucket, so a denial there means that the key is missing.
      if (hasCode(error, "storage_inconsistency")) return recorded;
      throw error;
    }
  }

  /** False when the blob's folder is not there to look in, as when it is on another machine or an unmounted disk. */
  async delete(place: BlobPlace, blobId: string): Promise<boolean> {
    const isOurs = isSamePlace(place, this.placeForNew) || isSamePlace(place, this.#defaultFolder);
    const isFolder = place.storage_type === "folder";
    if (isFolder && !isOurs && !existsSync(resolve(this.#home, place.location as string))) return false;
    const backend = await this.at(place);
    await backend.delete(blobId);
    return true;
  }

  /** The recorded place, then those of its type that an operator may have moved the blob to. */
  #placesFor({ blob_id: blobId, storage_type, location }: BlobRow): BlobPlace[] {
    // The id becomes part of a path, and the database is not trusted to name just any file.
    if (!/^[0-9a-f]{32}$/.test(blobId)) throw damagedBlob();
    if (storage_type === "db") return [inDatabase];
    const recorded = { storage_type, location };
    const usual = [this.placeForNew, this.#defaultFolder].filter((place) => place.storage_type === storage_type);
    const places = location === null && usual.length > 0 ? usual : [recorded, ...usual];
    return places.filter((place, index) => places.findIndex((other) => isSamePlace(place, other)) === index);
  }

  /** A place that cannot be asked matters only if no other has the blob. */
  async #firstHolding(places: readonly BlobPlace[], blobId: string): Promise<BlobPlace | undefined> {
    const failures: unknown[] = [];
    for (const place of places) {
      try {
        const backend = await this.at(place);
        if ((await backend.sizeOf(blobId)) !== undefined) return place;
      } catch (error) {
        failures.push(error);
      }
    }
    // The blob does not count as lost while a place that may hold it is away.
    if (failures.length > 0) throw failures.find((error) => !hasCode(error, "storage_inconsistency")) ?? failures[0];
    return undefined;
  }

  #placeOf(setting: string): BlobPlace {
    if (setting === "db") return inDatabase;
    if (setting.startsWith("s3://")) return { storage_type: "s3", location: setting };
    if (setting.includes("://")) throw new Error("artifacts go to a folder, to db, or to s3://bucket/prefix");
    const fromHome = relative(this.#home, setting);
    const isOutside = fromHome.split(sep)[0] === "..";
    return { storage_type: "folder", location: isOutside ? resolve(setting) : fromHome };
  }
}

function isSamePlace(one: BlobPlace, other: BlobPlace): boolean {
  return one.storage_type === other.storage_type && one.location === other.location;
}
