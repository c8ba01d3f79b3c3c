// What an operator does to a spool, beside any mounts and runs that use it.
import { existsSync } from "node:fs";
import type { JournalApi } from "../core/api.js";
import { JournalError, quote } from "../core/errors.js";
import { retrying } from "../core/retry.js";
import { deliverNext } from "./deliver.js";
import { Lease } from "./lease.js";
import { type JournalRow, Queue, type WriteRow } from "./queue.js";
import { type ServerAddress, ServerLink } from "./server-link.js";
import { SpoolFile } from "./spool-file.js";
import { backlogsIn } from "./spool-report.js";

const waitingForLease = { deadlineMs: 60_000, firstDelayMs: 2, maxDelayMs: 10 };
/** A busy server is worth a few more tries. One that is away is reported soon. */
const waitingForServer = { deadlineMs: 5000, firstDelayMs: 50, maxDelayMs: 1000 };

export interface SendChoice {
  journalId?: string | undefined;
  /** The route whose writes go, if it is not that of the address. */
  from?: string | undefined;
  into?: string | undefined;
}

/** Sends what waits now, refused writes included. It rejects if the server cannot be reached. */
export async function sendBacklogs(
  path: string,
  address: ServerAddress,
  choice: SendChoice,
): Promise<{ sent: number; route?: string }> {
  if (!existsSync(path)) return { sent: 0 };
  const file = new SpoolFile(path);
  const { client, route } = new ServerLink(file, address);
  try {
    const queue = new Queue(file, choice.from ?? route);
    if (choice.from !== undefined && !backlogsIn(file).some((backlog) => backlog.spool === choice.from)) {
      throw new Error(`nothing waits in a spool named ${quote(choice.from)}; "journal spool list" shows the names`);
    }
    return await withLease(queue, async () => {
      await retrying(waitingForServer, () => client.describeWriter());
      const chosen = queue.waitingJournals().filter(({ journal_id: id }) => (choice.journalId ?? id) === id);
      let sent = 0;
      for (const journal of chosen) sent += await sendAll(queue, client, journal, choice.into);
      return { sent, route: queue.route };
    });
  } finally {
    client.close();
    file.close();
  }
}

/** Sends what waits for one journal now, up to any refusal that holds up the rest. */
async function sendAll(queue: Queue, api: JournalApi, given: JournalRow, into: string | undefined): Promise<number> {
  const journalId = given.journal_id;
  // A journal that takes its writes may have got some already, from a try whose answer was lost.
  if (into !== undefined && !given.is_held && given.target !== into) {
    throw new Error(`--into is for writes that were refused, and those to ${journalId} were not`);
  }
  await queue.file.commit(() => {
    if (into !== undefined) queue.redirect(given, into);
    queue.retryRefused(given);
  });
  const lastId = queue.lastId();
  let sent = 0;
  for (;;) {
    const journal = queue.findJournal(journalId);
    if (!journal || journal.is_held || !queue.next(journal, 1).some(({ id }) => id <= lastId)) return sent;
    const { count } = await retrying(waitingForServer, () => deliverNext(queue, api, journal));
    sent += count;
  }
}

/** Oldest first. */
export function* waitingWrites(path: string, journalId: string): Generator<WriteRow> {
  const file = openWith(path, journalId);
  try {
    for (const { queue, journal } of queuesOf(file, journalId)) {
      let write = queue.firstAfter(journal, 0);
      while (write) {
        yield write;
        write = queue.firstAfter(journal, write.id);
      }
    }
  } finally {
    file.close();
  }
}

/** Discards the requests that were refused, or with `isAll` every write. Gives the number of writes. */
export async function dropWrites(path: string, journalId: string, isAll: boolean): Promise<number> {
  const file = openWith(path, journalId);
  try {
    let dropped = 0;
    for (const { queue, journal } of queuesOf(file, journalId)) {
      const drop = (): number => {
        const refused = queue.refused(journal);
        if (!isAll && refused.some(({ kind }) => kind === "create")) {
          const remedy = 'send them with "journal spool send --into", or drop them too with --all';
          throw new JournalError(
            "conflict",
            `without its create, the writes to ${journalId} could join another's journal: ${remedy}`,
          );
        }
        const ranges: Pick<WriteRow, "id" | "through">[] = isAll ? [{ id: 0, through: queue.lastId() }] : refused;
        const count = ranges.reduce((total, { id, through }) => total + queue.remove(journal, id, through ?? id), 0);
        queue.retryRefused(journal);
        // What was known of the journal, such as that it is closed, may have rested on these writes.
        if (queue.findJournal(journalId)?.undelivered === 0) queue.removeJournal(journal);
        return count;
      };
      dropped += await withLease(queue, () => file.commit(drop));
    }
    return dropped;
  } finally {
    file.close();
  }
}

function openWith(path: string, journalId: string): SpoolFile {
  const file = existsSync(path) ? new SpoolFile(path) : undefined;
  if (file && queuesOf(file, journalId).length > 0) return file;
  file?.close();
  throw new Error(`no write to ${quote(journalId)} waits in ${path}`);
}

/** A journal has a queue for each token that wrote to it. */
function queuesOf(file: SpoolFile, journalId: string): { queue: Queue; journal: JournalRow }[] {
  const backlogs = backlogsIn(file).filter((backlog) => backlog.journal_id === journalId);
  return backlogs.flatMap(({ spool }) => {
    const queue = new Queue(file, spool);
    const journal = queue.findJournal(journalId);
    return journal ? [{ queue, journal }] : [];
  });
}

async function withLease<Result>(queue: Queue, work: () => Promise<Result>): Promise<Result> {
  const lease = new Lease(queue);
  try {
    await retrying(waitingForLease, () => {
      if (!lease.take()) throw new JournalError("unavailable", "another process is delivering these writes");
    });
    return await work();
  } finally {
    lease.close();
  }
}
