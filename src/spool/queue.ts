import type { Source } from "../core/entry/source.js";
import type { Head } from "../core/schemas/journal.js";
import type { SpoolFile } from "./spool-file.js";

/** A `mkdir` is a create that names nothing but the id, and so is content with any journal of that id. */
export type WriteKind = "create" | "mkdir" | "append" | "labels" | "close";

export interface NewWrite {
  kind: WriteKind;
  count: number;
  body: Buffer;
  source?: Source | null;
  key?: string | null;
  attachments?: string | null;
}

export interface WriteRow extends Required<NewWrite> {
  id: number;
  through: number | null;
  has_own_key: number;
  refusal: string | null;
}

/** A write without its body, which may be large. */
export type WriteOutline = Omit<WriteRow, "body"> & { bytes: number };

export interface JournalRow {
  journal_key: number;
  journal_id: string;
  head: string | null;
  seen_at: number;
  undelivered: number;
  is_closed: number;
  is_held: number;
  target: string | null;
}

const outlineColumns = `w.id, kind, count, source, coalesce(r.key, w.key) as key, through, attachments, refusal,
  w.key is not null as has_own_key, length(body) as bytes`;
const writesOfJournal = "writes w left join requests r using (id) where journal_key = ?";

/** The journals and waiting writes of one route. Methods that change anything are for use within a commit. */
export class Queue {
  readonly file: SpoolFile;
  readonly route: string;

  constructor(file: SpoolFile, route: string) {
    this.file = file;
    this.route = route;
  }

  findJournal(journalId: string): JournalRow | undefined {
    return this.file.first("select * from journals where route = ? and journal_id = ?", this.route, journalId);
  }

  addJournal(journalId: string): JournalRow {
    const insert = "insert or ignore into journals (route, journal_id, seen_at) values (?, ?, ?)";
    this.file.run(insert, this.route, journalId, Date.now());
    return this.findJournal(journalId) as JournalRow;
  }

  rememberHead(journalId: string, head: Head): void {
    const { journal_key: journalKey } = this.addJournal(journalId);
    const update = "update journals set head = ?, seen_at = ?, is_closed = is_closed or ? where journal_key = ?";
    this.file.run(update, JSON.stringify(head), Date.now(), Number(head.closed), journalKey);
  }

  markClosed({ journal_key: journalKey }: JournalRow): void {
    this.file.run("update journals set is_closed = 1 where journal_key = ?", journalKey);
  }

  redirect({ journal_key: journalKey }: JournalRow, target: string): void {
    this.file.run("update journals set target = ? where journal_key = ?", target, journalKey);
  }

  /** Takes with it whatever is still waiting. */
  removeJournal({ journal_key: journalKey }: JournalRow): void {
    for (const table of ["writes", "receipts", "journals"]) {
      this.file.run(`delete from ${table} where journal_key = ?`, journalKey);
    }
  }

  waitingJournals(): JournalRow[] {
    const waiting = "select * from journals indexed by journals_waiting where route = ? and undelivered > 0";
    return this.file.all(waiting, this.route);
  }

  add({ journal_key: journalKey }: JournalRow, write: NewWrite): void {
    const { kind, count, body, source = null, key = null, attachments = null } = write;
    const columns = "journal_key, kind, count, written_at, source, key, attachments, body";
    const values = [journalKey, kind, count, Date.now(), source, key, attachments, body];
    this.file.run(`insert into writes (${columns}) values (?, ?, ?, ?, ?, ?, ?, ?)`, values);
    this.file.run("update journals set undelivered = undelivered + ? where journal_key = ?", count, journalKey);
  }

  /** The writes that are next to go, oldest first. */
  next({ journal_key: journalKey }: JournalRow, limit: number, afterId = 0): WriteOutline[] {
    const unrefused = `select ${outlineColumns} from ${writesOfJournal} and w.id > ? and refusal is null`;
    return this.file.all(`${unrefused} order by w.id limit ?`, journalKey, afterId, limit);
  }

  /** Refused writes too. */
  firstAfter({ journal_key: journalKey }: JournalRow, id: number): WriteRow | undefined {
    const later = `select ${outlineColumns}, body from ${writesOfJournal} and w.id > ?`;
    return this.file.first(`${later} order by w.id limit 1`, journalKey, id);
  }

  oldestTime({ journal_key: journalKey }: JournalRow): number {
    const oldest = "select written_at as time from writes where journal_key = ? order by id limit 1";
    return this.file.first<{ time: number }>(oldest, journalKey)?.time ?? Date.now();
  }

  lastId(): number {
    return this.file.first<{ id: number }>("select max(id) as id from writes")?.id ?? 0;
  }

  /** Fixes the request that a write begins, so that each try sends the same. */
  bind(first: number, through: number, key: string): void {
    this.file.run("insert into requests (id, through, key) values (?, ?, ?)", first, through, key);
  }

  bodies({ journal_key: journalKey }: JournalRow, first: number, through: number): Buffer[] {
    const range = "select body from writes where journal_key = ? and id between ? and ? order by id";
    return this.file.all<{ body: Buffer }>(range, journalKey, first, through).map(({ body }) => body);
  }

  /** Gives the sum of their counts. */
  remove({ journal_key: journalKey }: JournalRow, first: number, through: number): number {
    const range = "delete from writes where journal_key = ? and id between ? and ? returning count";
    const removed = this.file.all<{ count: number }>(range, journalKey, first, through);
    const count = removed.reduce((total, write) => total + write.count, 0);
    this.file.run("update journals set undelivered = undelivered - ? where journal_key = ?", count, journalKey);
    return count;
  }

  refuse({ journal_key: journalKey }: JournalRow, id: number, refusal: string, holdsOthers: boolean): void {
    this.file.run("update requests set refusal = ? where id = ?", refusal, id);
    if (holdsOthers) this.file.run("update journals set is_held = 1 where journal_key = ?", journalKey);
  }

  /** Oldest first. */
  refused({ journal_key: journalKey }: JournalRow): WriteOutline[] {
    const refused = `select ${outlineColumns} from requests r cross join writes w using (id)`;
    return this.file.all(`${refused} where journal_key = ? and refusal is not null order by r.id`, journalKey);
  }

  /** Has the refused writes wait for their turn again. */
  retryRefused(journal: JournalRow): void {
    for (const { id } of this.refused(journal)) this.file.run("update requests set refusal = null where id = ?", id);
    this.file.run("update journals set is_held = 0 where journal_key = ?", journal.journal_key);
  }

  /** The hash of the request that was taken under a writer's key. */
  findReceipt({ journal_key: journalKey }: JournalRow, key: string): string | undefined {
    const receipt = "select request_hash as hash from receipts where journal_key = ? and key = ?";
    return this.file.first<{ hash: string }>(receipt, journalKey, key)?.hash;
  }

  addReceipt({ journal_key: journalKey }: JournalRow, key: string, requestHash: string): void {
    this.file.run("insert into receipts values (?, ?, ?, ?)", journalKey, key, requestHash, Date.now());
  }

  /** Forgets old receipts, and journals that were not seen for long, except where writes are waiting. */
  forgetBefore(timeMs: number): void {
    const settled = "select journal_key from journals where route = @route and undelivered = 0";
    const stale = `${settled} and seen_at < @timeMs`;
    const values = { route: this.route, timeMs };
    const old = `journal_key in (${stale}) or (written_at < @timeMs and journal_key in (${settled}))`;
    this.file.run(`delete from receipts where ${old}`, values);
    this.file.run(`delete from journals where journal_key in (${stale})`, values);
  }
}
