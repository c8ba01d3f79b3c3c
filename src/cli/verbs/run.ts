import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Logger } from "pino";
import { adminGrant, requireSource } from "../../access/caller.js";
import type { AgentName, Format } from "../../agents/formats.js";
import { channelFileName } from "../../client/mount-channel.js";
import { type Backend, withQuota } from "../../config/backend.js";
import {
  childEnvironment,
  closeTokenDescriptor,
  reserveHiddenPaths,
  storePaths,
} from "../../config/hidden-from-run.js";
import { createLog } from "../../config/log.js";
import { runsFolder, serviceSettings, tenantOf } from "../../config/settings.js";
import { openForWriting, type SpoolOptions } from "../../config/spooled-backend.js";
import type { JournalApi } from "../../core/api.js";
import { newId } from "../../core/ids.js";
import { defaultMountDir, journalMounts, resolveMountDir } from "../../mount/mount-point.js";
import { type MountSettings, serveMount } from "../../mount/serve-mount.js";
import { serveSocket } from "../../mount/serve-socket.js";
import { ChangeRecorder } from "../../runner/changes/change-recorder.js";
import { SignalRelay } from "../../runner/child/signal-relay.js";
import { confine, trySandbox } from "../../runner/confinement/confine.js";
import { EventSources } from "../../runner/event-sources.js";
import { echoingGatewayCalls } from "../../runner/mcp/mcp-echoes.js";
import { nestedGateway } from "../../runner/mcp/mcp-nested.js";
import { clientShutdown } from "../../runner/mcp/mcp-shutdown.js";
import { confiningRun, type OuterRun, outerRun } from "../../runner/outer-run.js";
import { agentToWatch, prepareCommand } from "../../runner/prepare-command.js";
import { recordRun } from "../../runner/recorded-run.js";
import type { MountPlace } from "../../runner/run-folders.js";
import { RunJournal } from "../../runner/run-journal.js";
import { closeKilledRuns, markRun } from "../../runner/run-markers.js";
import { RunTally } from "../../runner/run-tally.js";
import { requireStrace } from "../../runner/trace/require-strace.js";
import { loadRedactor, readRedactionRules } from "../../service/load-redactor.js";
import type { Spool } from "../../spool/spool.js";
import { hasProc } from "../../store/proc-folder.js";
import { say } from "../output.js";
import { checkSpoolOptions, sayUndelivered } from "../spool-lines.js";
import { type CreateOptions, createRequestOf } from "./new.js";

interface RunOptions extends SpoolOptions, CreateOptions {
  ingest?: Format;
  mcp?: boolean;
  quota?: number;
  trace?: boolean;
  changes: boolean;
  sandbox: boolean;
}

export async function run(command: string[], options: RunOptions): Promise<void> {
  const signals = new SignalRelay();
  if (options.mcp) {
    clientShutdown();
    // A client that has left may have taken our stderr with it, and the record must still be closed.
    process.stderr.on("error", () => {});
  }
  const outer = options.mcp ? outerRun() : confiningRun();
  if (outer && options.mcp) return runNested(outer, command, options, signals);
  if (outer) {
    throw new Error(
      `this is inside the run ${outer.journalId}, which hides the store, so a new journal would be lost: ` +
        'run the command without "journal run", and it is part of that run',
    );
  }
  checkSpoolOptions(options);
  if (options.sandbox) void trySandbox();
  if (options.trace) await requireStrace();
  const ownFolders: string[] = [];
  const changes = options.changes && !options.mcp ? watchChanges(options, ownFolders) : undefined;
  try {
    await runInNewJournal({ command, options, signals, changes }, ownFolders);
  } finally {
    await changes?.close();
  }
}

/** `ownFolders` are not watched. It is filled as the run makes them. */
function watchChanges(options: RunOptions, ownFolders: readonly string[]): ChangeRecorder {
  return new ChangeRecorder({
    ownPaths: () => [...storePaths(options), ...ownFolders].map(resolveMountDir).concat(journalMounts()),
    rules: readRedactionRules(serviceSettings(options)),
    hashKeyFile: join(runsFolder(), ".hash-key"),
  });
}

async function runInNewJournal(given: GivenRun, ownFolders: string[]): Promise<void> {
  const { command, options, changes } = given;
  // The terminal is the child's, so only real trouble is logged.
  const log = createLog("error");
  const { spool, ...unlimited } = await openForWriting(options, "run", log);
  try {
    const uid = process.getuid?.() ?? 0;
    const api = unlimited.apiFor(uid, adminGrant);
    // A run that could not record its start must not leave an empty journal behind.
    if (unlimited.tokenGrant) requireSource(await unlimited.tokenGrant(), "gateway_observed");
    const limited = await withQuota(unlimited, options.quota, "run");
    const storeName = `${limited.description} ${tenantOf(options)}`;
    await closeInterruptedRuns(api, storeName);
    const tally = new RunTally();
    tally.onEntry = (type) => changes?.noteEntry(type);
    const apiFor: Backend["apiFor"] = (writer, grant) => tally.watching(limited.apiFor(writer, grant));
    // What the runner records for the command is as much the command's doing as its own writes are.
    const confinedApi = apiFor(uid, { ...adminGrant, isConfined: true });
    const journal = new RunJournal(confinedApi, await createRunJournal(api, command, options));
    const { unmark, ...folders } = markRun(runsFolder(), newId("req"), journal.id, storeName);
    ownFolders.push(folders.scratchDir);
    if (folders.mountPlace.spareDir) ownFolders.push(folders.mountPlace.spareDir);
    try {
      process.exitCode = await runMounted({ ...given, backend: { apiFor }, journal, log, ...folders });
      // A run that could not be closed keeps its marker, by which a later one closes it as interrupted.
      unmark();
    } finally {
      rmSync(folders.scratchDir, { recursive: true, force: true });
      for (const message of journal.gaps.messages) say(`the record is incomplete: ${message}`);
      const counts = tally.describe();
      if (counts) say(counts);
      if (spool) await finishDelivery(spool, journal.id);
      process.stderr.write(`${journal.id}\n`);
    }
  } finally {
    await unlimited.close();
  }
}

/** What waits for the server is no failure of the run. What the server has refused is. */
async function finishDelivery(spool: Spool, journalId: string): Promise<void> {
  await spool.catchUp();
  const backlogs = spool.backlogs();
  sayUndelivered(backlogs);
  if (backlogs.some((backlog) => backlog.journal_id === journalId && backlog.refused > 0)) process.exitCode ||= 1;
}

async function runNested(outer: OuterRun, command: string[], options: RunOptions, signals: SignalRelay): Promise<void> {
  const { id, kind, title, meta, retention, db, server, tenant } = options;
  if ([id, kind, title, meta, retention, db, server, tenant].some((option) => option !== undefined))
    say(`this is inside the run ${outer.journalId}, so the entries go there and no journal is made`);
  if (options.trace) say(`this is inside the run ${outer.journalId}, so it is traced only if that run is`);
  let hasFailed = false;
  const onFailure = (error: Error): void => {
    hasFailed = true;
    say(error.message);
  };
  const exitCode = await nestedGateway(outer, { command, signals, onFailure });
  process.exitCode = exitCode || Number(hasFailed);
}

async function closeInterruptedRuns(api: JournalApi, storeName: string): Promise<void> {
  try {
    const closed = await closeKilledRuns(runsFolder(), api, storeName);
    for (const id of closed) say(`closed the interrupted run ${id}`);
  } catch (error) {
    say(`an interrupted run is still open: ${(error as Error).message}`);
  }
}

async function createRunJournal(api: JournalApi, command: string[], options: RunOptions): Promise<string> {
  const request = createRequestOf(options);
  const agent = agentToWatch(command);
  // Without a value of its own, a create that is delivered later could pass for a repeat of another run's.
  const spoolLabel = options.spool && { spooled: newId("req") };
  const meta = { ...(agent && { agent, cwd: process.cwd() }), ...spoolLabel };
  const { journal_id: journalId, idempotent } = await api.createJournal({ ...request, meta });
  if (idempotent && options.id !== undefined)
    throw new Error(`journal ${journalId} exists already, and a run needs a new one`);
  return journalId;
}

interface GivenRun {
  command: string[];
  options: RunOptions;
  signals: SignalRelay;
  changes: ChangeRecorder | undefined;
}

interface MountedRun extends GivenRun {
  backend: Pick<Backend, "apiFor">;
  journal: RunJournal;
  log: Logger;
  mountPlace: MountPlace;
  scratchDir: string;
}

/** Gives the command its mount and its confinement, and runs it. Resolves to our own exit code. */
async function runMounted({
  command,
  options,
  backend,
  journal,
  signals,
  changes,
  log,
  mountPlace,
  scratchDir,
}: MountedRun): Promise<number> {
  const { mountDir } = mountPlace;
  const env = { ...childEnvironment(options), JOURNAL_MOUNT: mountDir, JOURNAL_ID: journal.id };
  const prepared = prepareCommand(command, env, scratchDir);
  const { watched } = prepared;
  const followedAgent = watched?.watch.whyNoSession === undefined ? watched?.name : undefined;
  const sources = new EventSources(journal.gaps, followedAgent, options.ingest);

  const settings: MountSettings = {
    journalIds: [journal.id],
    appendOnly: true,
    redactor: await loadRedactor(serviceSettings(options)),
    mapperOptions: (format) => sources.mapperOptions(format, "mount"),
    onFailedWrite: ({ path, message, bytes }) =>
      journal.gaps.add({ reason: "write_failed", source: path, detail: message, writes: 1, bytes }),
  };
  const isRecorded = (agent: AgentName): boolean =>
    agent === followedAgent || options.ingest?.startsWith(agent) || sources.hasEvents(agent);
  const apiFor: Backend["apiFor"] = (uid, grant) => echoingGatewayCalls(backend.apiFor(uid, grant), isRecorded);
  const mount = hasProc
    ? await serveMount(mountDir, { apiFor }, settings, log)
    : await serveSocket(join(mountDir, channelFileName), { apiFor }, settings, log);
  let stopping: Promise<void> | undefined;
  const unmount = (): Promise<void> => {
    stopping ??= mount.stop();
    return stopping;
  };
  try {
    const prefix = await confinementPrefix(options, mountPlace);
    if (!hasProc)
      say('nothing can be mounted here, so $JOURNAL_MOUNT has no files: "journal append" works in their place');
    closeTokenDescriptor(options);
    let hasFailed = false;
    const onFailure = (error: Error): void => {
      hasFailed = true;
      say(error.message);
    };
    const reading = { ingest: options.ingest, isMcp: options.mcp, isTraced: options.trace, runsFolder: runsFolder() };
    const exitCode = await recordRun({
      journal,
      sources,
      command,
      prepared,
      prefix,
      env,
      signals,
      onFailure,
      unmount,
      changes,
      ...reading,
    });
    // A run whose record is incomplete has not succeeded.
    return exitCode || Number(hasFailed || journal.gaps.messages.length > 0);
  } finally {
    await unmount();
  }
}

async function confinementPrefix(options: RunOptions, { mountDir, spareDir }: MountPlace): Promise<string[]> {
  const mountPlaces = [mountDir, ...[defaultMountDir()].filter(existsSync)];
  const confinement = options.sandbox
    ? await confine({ hidden: (await reserveHiddenPaths(options)).concat(spareDir ?? []), mountDir, mountPlaces })
    : { whyNot: "--no-sandbox was given" };
  if ("prefix" in confinement) return confinement.prefix;
  say(`this run is not confined, so the command can reach the store and the keys: ${confinement.whyNot}`);
  return [];
}
