import { JournalClient } from "../client/journal-client.js";
import { hasCode, JournalError } from "../core/errors.js";
import { sha256 } from "../core/hashing.js";
import type { WriterTerms } from "../core/schemas/writer-terms.js";
import type { SpoolFile } from "./spool-file.js";

/** How long a writer may be kept waiting by a server that does not answer. After that it counts as away. */
const patienceMs = 1000;
const routeNameDigits = 12;

export interface ServerAddress {
  server: string;
  token: string;
}

/** The way to one server under one token: whether it is open now, and what the server last said about the token. */
export class ServerLink {
  readonly client: JournalClient;
  /** Stands for the server and the token, and gives away neither. */
  readonly route: string;
  /** While this is set, nobody waits for the server. `fetchTerms` clears it. */
  isAway = false;
  readonly #file: SpoolFile;

  constructor(file: SpoolFile, { server, token }: ServerAddress) {
    this.#file = file;
    this.client = new JournalClient({ server, token, triesOnce: true });
    this.route = sha256(`${this.client.description} ${token}`).slice(-routeNameDigits);
  }

  register(): Promise<void> {
    const insert = "insert or ignore into routes (name, server) values (?, ?)";
    return this.#file.commit(() => this.#file.run(insert, this.route, this.client.description));
  }

  /** Gives undefined if the server is away, or cannot answer now. A refusal is thrown. */
  async ask<Answer>(question: (client: JournalClient) => Promise<Answer>): Promise<Answer | undefined> {
    if (this.isAway) return undefined;
    try {
      return await impatiently(question(this.client));
    } catch (error) {
      if (!isTrouble(error)) throw error;
      this.noteFailure(error);
      return undefined;
    }
  }

  /** Waits for a read only while the server shows signs of life, since a pending one can hold up writers of its folder. */
  async whileAnswering<Answer>(read: () => Promise<Answer>): Promise<Answer> {
    this.requirePresence();
    const reading = read();
    const outcome = reading.then(
      () => "settled",
      () => "settled",
    );
    while ((await impatiently(outcome).catch(() => "slow")) === "slow") {
      await Promise.race([outcome, this.ask((client) => client.describeWriter())]);
      this.requirePresence();
    }
    return reading;
  }

  requirePresence(): void {
    if (this.isAway)
      throw new JournalError("unavailable", `${this.client.description} is away, and only writes are spooled`);
  }

  /** A limit, or a fault with one request, does not make the server count as away. */
  noteFailure(error: unknown): void {
    this.isAway ||= hasCode(error, "unavailable", "unauthenticated");
  }

  /** What the server last said about this token. */
  ownTerms(): WriterTerms | undefined {
    return this.#termsFrom("select terms from routes where name = ?", this.route);
  }

  /** Redaction is the same for every token, so the server's latest word on it counts, whoever fetched it. */
  redaction(): WriterTerms["redaction"] | undefined {
    const latest = "select terms from routes where server = ? order by terms_at desc limit 1";
    return this.#termsFrom(latest, this.client.description)?.redaction;
  }

  async fetchTerms(): Promise<void> {
    const terms = await this.client.describeWriter();
    this.isAway = false;
    const isKnown = JSON.stringify([terms, terms.redaction]) === JSON.stringify([this.ownTerms(), this.redaction()]);
    if (isKnown) return;
    const update = "update routes set terms = ?, terms_at = ? where name = ?";
    await this.#file.commit(() => this.#file.run(update, JSON.stringify(terms), Date.now(), this.route));
  }

  /** Keeps the reason for `journal status`, or with null that all is well. True if that is news. */
  async noteTrouble(trouble: string | null): Promise<boolean> {
    const noted = this.#file.first<{ trouble: string | null }>("select trouble from routes where name = ?", this.route);
    if (noted?.trouble === trouble) return false;
    await this.#file.commit(() => this.#file.run("update routes set trouble = ? where name = ?", trouble, this.route));
    return true;
  }

  #termsFrom(sql: string, parameter: string): WriterTerms | undefined {
    const text = this.#file.first<{ terms: string | null }>(sql, parameter)?.terms;
    return text ? JSON.parse(text) : undefined;
  }
}

/** A failure that says nothing against the request itself, so that the same request may succeed later. */
export function isTrouble(error: unknown): boolean {
  if (!(error instanceof JournalError)) return true;
  return error.retryable || hasCode(error, "unauthenticated", "storage_full", "storage_inconsistency", "internal");
}

/** Stops waiting for the work, which goes on. */
export function impatiently<Result>(work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new JournalError("unavailable", "the server does not answer")), patienceMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
