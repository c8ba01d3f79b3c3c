import { serverOf } from "../config/backend.js";
import type { SpoolOptions } from "../config/spooled-backend.js";
import { counted } from "../runs/wording.js";
import type { Backlog } from "../spool/spool-report.js";
import { column, say } from "./output.js";
import { UsageError } from "./usage-error.js";

export function checkSpoolOptions(options: SpoolOptions): void {
  if (options.spoolLimit !== undefined && !options.spool) throw new UsageError("--spool-limit needs --spool");
  if (options.spool && !serverOf(options))
    throw new UsageError("--spool needs a server: give --server, or set JOURNAL_SERVER");
}

export function describeBacklog({
  journal_id,
  server,
  spool,
  undelivered,
  refused,
  oldest_at,
  reason,
}: Backlog): string {
  const counts = `${counted(undelivered, "write")} undelivered${refused > 0 ? `, ${refused} of them refused` : ""}`;
  const because = reason === null ? "" : `: ${reason}`;
  return column(`${journal_id}: ${counts}, since ${oldest_at} (spool ${spool}, for ${server})${because}`);
}

/** For a mount or a run that ends. */
export function sayUndelivered(backlogs: readonly Backlog[]): void {
  for (const backlog of backlogs) say(describeBacklog(backlog));
  if (backlogs.some(({ refused }) => refused > 0)) {
    say('what was refused is kept: "journal spool show" prints it, and "journal spool send" sends it again');
  } else if (backlogs.length > 0) {
    say(
      'the next mount or run with --spool and this token delivers it, or "journal spool send"; a new token needs --from',
    );
  }
}
