import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { adminGrant } from "../../access/caller.js";
import { type BackendOptions, openBeyondMount, serverOf } from "../../config/backend.js";
import { journalHome, runsFolder, serviceSettings, tenantOf } from "../../config/settings.js";
import type { JournalApi } from "../../core/api.js";
import { hasCode } from "../../core/errors.js";
import { ImportCache } from "../../importer/import-cache.js";
import { keepYoungHeapSmall } from "../../importer/import-heap.js";
import { Importer } from "../../importer/importer.js";
import { SessionFinder } from "../../importer/session-finder.js";
import { journalMounts } from "../../mount/mount-point.js";
import { counted } from "../../runs/wording.js";
import { keepHeapSmall } from "../daemon-heap.js";
import { IngestReport } from "../ingest-report.js";
import { say, withProgress } from "../output.js";
import { stopSignalled } from "../stop-signals.js";
import { UsageError } from "../usage-error.js";

const neededPermissions = "create,append,read,find,seal,source:imported";
/** How long a store that is away may hold up the end. An import can be cut off anywhere, and the next one goes on. */
const stopPatienceMs = 10_000;

interface IngestOptions extends BackendOptions {
  follow?: boolean;
  sendAll?: boolean;
  json?: boolean;
}

export async function run(paths: string[], options: IngestOptions): Promise<void> {
  keepHeapSmall();
  keepYoungHeapSmall();
  const finder = new SessionFinder(paths, process.env);
  refuseInsideRun(options);
  if (paths.length === 0 && !options.sendAll) refuseToShare(finder, options);

  const signal = stopSignal(options);
  const report = new IngestReport(options);
  const backend = await openBeyondMount(options);
  try {
    const api = backend.apiFor(process.getuid?.() ?? 0, adminGrant);
    if (serverOf(options) !== undefined) await probePermissions(api, options);
    const cache = new ImportCache(join(journalHome(), "ingest"), `${backend.description} ${tenantOf(options)}`);
    const importer = new Importer({ api, runsFolder: runsFolder(), signal }, finder, cache, report);
    const work = () => (options.follow ? importer.follow() : importer.importOnce());
    await withProgress(() => report.progress(), work).finally(() => report.printTotals());
  } catch (error) {
    if (hasCode(error, "forbidden"))
      error.message += ` (an import needs a token with --permission ${neededPermissions})`;
    throw error;
  } finally {
    await backend.close();
  }
  if (signal.aborted && !options.follow) throw new Error("the import was stopped: run it again to go on");
  if (report.isEmpty && !options.follow) say(`there is no session in ${finder.places.join(", ")}`);
  process.exitCode = Number(report.hasFailed);
}

function stopSignal({ follow }: IngestOptions): AbortSignal {
  const stopping = new AbortController();
  stopSignalled().then(async () => {
    stopping.abort();
    await sleep(stopPatienceMs, undefined, { ref: false });
    say("stopped while waiting for the store: the next import goes on from here");
    process.exit(follow ? 0 : 1);
  });
  return stopping.signal;
}

/** A run hides the store behind an empty folder, and takes the variables that name it away. */
function refuseInsideRun(options: IngestOptions): void {
  if (serverOf(options) !== undefined) return;
  const { JOURNAL_MOUNT = "", JOURNAL_HOME } = process.env;
  const isHomeHidden = journalMounts().some((dir) => dirname(dir) === runsFolder() && !existsSync(`${dir}.json`));
  const isHomeUnknown = /\/runs\/req_\w+$/.test(JOURNAL_MOUNT) && !JOURNAL_HOME;
  if (!isHomeHidden && !isHomeUnknown) return;
  throw new Error(
    'inside "journal run" the store and its keys are out of reach, so an import would be lost: ' +
      "run it outside, or give it a --server",
  );
}

/** A variable that was set for other work must not send all of a user's conversations off this machine. */
function refuseToShare(finder: SessionFinder, options: IngestOptions): void {
  const server = serverOf(options);
  const location = server ?? serviceSettings(options).db ?? "";
  if (server === undefined && !location.includes("://")) return;
  // The rest of the URL may hold a password.
  const host = URL.canParse(location) ? ` at ${new URL(location).host}` : "";
  const sessions = counted(finder.find().sessions.length, "session", "sessions");
  throw new UsageError(
    `this would send every session in ${finder.places.join(", ")} (now ${sessions}), with all prompts and output, ` +
      `to the ${server === undefined ? "MySQL database" : "server"}${host}: ` +
      "add --send-all to do that, or name the files or folders to send",
  );
}

/** A permission is checked before a journal is looked up, so a missing one shows here, before anything is stored. */
async function probePermissions(api: JournalApi, { follow }: IngestOptions): Promise<void> {
  const id = "_probe";
  try {
    await unlessAbsent(api.getJournal(id));
    await unlessAbsent(api.sealJournal(id));
    await unlessAbsent(api.append(id, { entries: ['{"type":"probe"}'], idempotencyKey: "probe", source: "imported" }));
  } catch (error) {
    // A follower waits for a server that is not up yet.
    if (!follow || !hasCode(error, "unavailable")) throw error;
  }
}

async function unlessAbsent(call: Promise<unknown>): Promise<void> {
  try {
    await call;
  } catch (error) {
    if (!hasCode(error, "not_found")) throw error;
  }
}
