import { generateKeyPairSync } from "node:crypto";
import { makePrivateFileSync } from "../store/private-files.js";
import { type Connection, Sqlite } from "../store/sqlite/library.js";

/** The newest checkpoint that the witness has accepted from a log. */
export interface SeenCheckpoint {
  /** With the log's signatures, and no others. */
  note: string;
  seconds: number;
}

export interface WitnessIdentity {
  name: string;
  /** PKCS #8, in PEM. */
  privateKey: string;
}

// With no write-ahead log, the one file is all of it.
const schema = `
  pragma synchronous = extra;
  pragma fullfsync = on;
  create table if not exists identity (id integer primary key check (id = 1), name text not null, private_key text not null);
  create table if not exists logs (origin_hash text primary key, note text not null, seconds integer not null)`;

/** A witness's key and memory. They share a file, because a key that outlived its memory would cosign a fork. */
export class WitnessState {
  readonly #connection: Connection;

  constructor(path: string) {
    makePrivateFileSync(path);
    this.#connection = new Sqlite(path, { fileMustExist: true });
    try {
      this.#connection.exec(schema);
    } catch (cause) {
      this.close();
      throw new Error(`cannot use the witness's file ${path}: ${(cause as Error).message}`, { cause });
    }
  }

  /** The first call makes the key, and gives it this name for good. */
  identity(firstName: string): WitnessIdentity {
    const privateKey = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
    this.#connection.prepare("insert or ignore into identity values (1, ?, ?)").run(firstName, privateKey);
    return this.#connection.prepare("select name, private_key as privateKey from identity").get() as WitnessIdentity;
  }

  read(originHash: string): SeenCheckpoint | undefined {
    const select = this.#connection.prepare<[string], SeenCheckpoint>(
      "select note, seconds from logs where origin_hash = ?",
    );
    return select.get(originHash);
  }

  /** Durable when it returns. No other process can change the log's row while `check` looks at it, which refuses by throwing. */
  replace(originHash: string, next: SeenCheckpoint, check: (last: SeenCheckpoint | undefined) => void): void {
    const checkAndStore = this.#connection.transaction((): void => {
      check(this.read(originHash));
      this.#connection.prepare("replace into logs values (?, ?, ?)").run(originHash, next.note, next.seconds);
    });
    checkAndStore.immediate();
  }

  close(): void {
    this.#connection.close();
  }
}
