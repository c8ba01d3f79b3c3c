import { createHmac, timingSafeEqual } from "node:crypto";
import { JournalError } from "../journal/errors.js";
import type { Position } from "../store/search-queries.js";
import type { Key, Keyring } from "./keyring.js";

const cursorLifeMs = 7 * 86_400_000;
const tagLength = 22;
const cursorPattern =
  /^1\.(key_[0-9a-z]{26})\.([0-9a-z]{1,11})\.([0-9a-z]{1,11})\.([0-9a-z]{1,11})\.([0-9a-z]{1,11})\.([\w-]{22})$/;

/** A cursor taken apart, and not yet trusted. */
export interface ParsedCursor {
  keyId: string;
  /** When the first page was asked for. Durations in the query count back from it on every page. */
  startedMs: number;
  position: Position;
  text: string;
}

export function parseCursor(text: string): ParsedCursor {
  const [, keyId, ...fields] = cursorPattern.exec(text) ?? [];
  if (keyId === undefined)
    throw new JournalError("bad_request", "the cursor is malformed: pass one from a match, unchanged");
  const [startedMs = 0, time = 0, journalKey = 0, seq = 0] = fields.map((field) => Number.parseInt(field, 36));
  return { keyId, startedMs, position: { time, journal_key: journalKey, seq }, text };
}

/** The cursors of one search. Their tags cover the tenant and the filters, which they do not contain. */
export class SearchCursors {
  readonly #keyring: Keyring;
  readonly #queryHash: string;
  readonly #startedMs: number;

  constructor(keyring: Keyring, queryHash: string, startedMs: number) {
    this.#keyring = keyring;
    this.#queryHash = queryHash;
    this.#startedMs = startedMs;
  }

  sign(position: Position, key: Key = this.#keyring.current("cursor")): string {
    const { time, journal_key: journalKey, seq } = position;
    const body = `1.${key.id}.${this.#startedMs.toString(36)}.${time.toString(36)}.${journalKey.toString(36)}.${seq.toString(36)}`;
    const tag = createHmac("sha256", key.secret)
      .update(this.#queryHash + body)
      .digest("base64url");
    return `${body}.${tag.slice(0, tagLength)}`;
  }

  check(cursor: ParsedCursor): Position {
    const key = this.#keyring.find("cursor", cursor.keyId);
    const expected = Buffer.from(key ? this.sign(cursor.position, key) : "");
    if (expected.length !== cursor.text.length || !timingSafeEqual(expected, Buffer.from(cursor.text))) {
      throw new JournalError(
        "bad_request",
        "the cursor is not from this search: repeat the filters that gave it, exactly",
      );
    }
    if (Date.now() - cursor.startedMs > cursorLifeMs) {
      throw new JournalError("bad_request", "the cursor has expired: start the search again");
    }
    return cursor.position;
  }
}
