import { join } from "node:path";
import { defaultTenant } from "../access/caller.js";
import { BlobBackends } from "../blobs/blob-backends.js";
import { JournalError } from "../core/errors.js";
import { type RedactionRules, redactorFor } from "../core/secrets/redaction-rules.js";
import type { Redactor } from "../core/secrets/redactor.js";
import type { Database } from "../store/database.js";
import type { OpenSettings } from "../store/open-database.js";
import { Indexer } from "../store/search/indexer.js";
import { AppendEngine } from "./append/append-engine.js";
import { Heads } from "./append/heads.js";
import { Preparer } from "./append/preparer.js";
import { WriterOrder } from "./append/writer-order.js";
import { ArtifactStore, defaultArtifactQuotaBytes } from "./artifacts/artifact-store.js";
import { Attestation, type AttestSettings } from "./attest/attestation.js";
import { localServerFiles } from "./database-files.js";
import { learnFromAllSeals } from "./evidence/learn-seals.js";
import { Sealer } from "./evidence/sealer.js";
import { SignedHistory } from "./evidence/signed-history.js";
import { type ExternalSigner, Signer } from "./evidence/signer.js";
import { TrustedKeys } from "./evidence/trusted-keys.js";
import { Grepper } from "./grep/grepper.js";
import { Keyring } from "./keyring.js";
import { type DiskRoom, disksOf } from "./limits/disk-room.js";
import { type RedactionSettings, readRedactionRules } from "./load-redactor.js";
import { SealLog } from "./log/seal-log.js";
import type { DaemonLog } from "./maintenance/upkeep.js";
import { type EntryIndex, entryIndexOn } from "./search/find-entries.js";
import { SystemJournal } from "./system-journal.js";
import { Tokens } from "./tokens.js";

export interface ServiceSettings extends AttestSettings, RedactionSettings, OpenSettings {
  /** The private folder for keys and, by default, the database. */
  home: string;
  /** A SQLite file or a `mysql://` URL. */
  db?: string | undefined;
  /** Where new artifacts go: a folder, `db` or `s3://bucket/prefix`. */
  artifacts?: string | undefined;
  /** How much each writer may have uploaded and not yet attached. */
  artifactQuotaBytes?: number | undefined;
  signer?: ExternalSigner | undefined;
  /** Where retention puts archives. */
  archiveFolder?: string | undefined;
  keyWindowMs?: number | undefined;
  sealAfterMs?: number | undefined;
  /** Given by a daemon, which needs its keys at once and does the upkeep. */
  daemonLog?: DaemonLog | undefined;
  /** A daemon that only reads can do without the keys, and then does no upkeep. */
  isReadOnly?: boolean | undefined;
}

/** What the service's two interfaces are built on. Only they see it whole: each function below them names its needs. */
export interface ServiceParts {
  database: Database;
  keyring: Keyring;
  heads: Heads;
  engine: AppendEngine;
  indexer: Indexer;
  index: EntryIndex;
  grepper: Grepper;
  redactor: Redactor;
  redactionRules: RedactionRules;
  preparer: Preparer;
  writerOrder: WriterOrder;
  artifacts: ArtifactStore;
  trustedKeys: TrustedKeys;
  signer: Signer;
  history: SignedHistory;
  sealer: Sealer;
  sealLog: SealLog;
  attestation: Attestation;
  disks: DiskRoom[];
  system: SystemJournal;
  tokens: Tokens;
  archiveFolder: string;
}

export async function assembleParts(database: Database, settings: ServiceSettings): Promise<ServiceParts> {
  const { home, artifactQuotaBytes = defaultArtifactQuotaBytes } = settings;
  const isDaemon = settings.daemonLog !== undefined;
  const keyring = new Keyring(join(home, "keys"), database);
  await keyring.refresh();
  if (database.driver.file) await keyring.initIfNew();
  if (isDaemon && !settings.isReadOnly) keyring.requireAll();

  const artifactsFolder = join(home, "artifacts");
  const backends = new BlobBackends(database, artifactsFolder, settings.artifacts);
  if (isDaemon) {
    // An import that fails, as when descriptors have run out, fails for the life of the process. So a daemon loads all now.
    await Promise.all([
      import("./maintenance/gc.js"),
      import("./evidence/export.js"),
      import("./evidence/verify.js"),
      import("./proofs/prove.js"),
      import("../core/schemas/check-requests.js"),
      backends.preload(),
    ]);
  }
  const artifacts = new ArtifactStore(database, keyring, backends, artifactQuotaBytes);
  const redactionRules = await readRedactionRules(settings);
  const redactor = await redactorFor(redactionRules);
  const heads = new Heads(database);
  const { daemonLog } = settings;
  const indexer = new Indexer(database, daemonLog && { onError: (err) => daemonLog.warn({ err }, "indexing failed") });
  const index = entryIndexOn(database, indexer);
  const { location } = database.driver;
  const grepThread = { location, keysFolder: keyring.folder, artifactsFolder, artifacts: settings.artifacts };
  const grepper = new Grepper({ index, artifacts }, keyring, isDaemon ? grepThread : undefined);
  const engine = new AppendEngine(database, heads, indexer);
  const trustedKeys = new TrustedKeys(database, keyring, settings.signer?.publicKeyFile);
  const signer = new Signer(keyring, trustedKeys, settings.signer);
  const history = new SignedHistory(database, keyring, signer);
  const sealLog = new SealLog(database, keyring, history);
  const attestation = new Attestation(database, sealLog, settings);
  if (isDaemon) await attestation.load();
  const sealer = new Sealer({ database, signer, history, trustedKeys, engine, heads });
  const disks = disksOf(database, {
    database: await localDataFolderOf(database, isDaemon),
    artifacts: artifactFolderOf(database, settings),
  });
  const system = new SystemJournal(database, engine, heads, redactor);
  const lineage = await history.lineage();
  const seeded = lineage?.isSeeded === false ? await learnFromAllSeals({ database, history, trustedKeys }) : 0;
  if (seeded > 0) {
    // At an upgrade or on a new machine this is expected. At any other time, the memory was lost.
    settings.onProgress?.(`${history.file.path} knew nothing of this store, and was filled from its seals`);
    await system.record(defaultTenant, "history.seeded", { journals: seeded });
  }
  const tokens = new Tokens(database, system);
  const archiveFolder = settings.archiveFolder ?? join(home, "archives");
  return {
    database,
    keyring,
    heads,
    engine,
    indexer,
    index,
    grepper,
    redactor,
    redactionRules,
    preparer: new Preparer(redactor, redactionRules, keyring),
    writerOrder: new WriterOrder(),
    artifacts,
    trustedKeys,
    signer,
    history,
    sealer,
    sealLog,
    attestation,
    disks,
    system,
    tokens,
    archiveFolder,
  };
}

/** Finishes the commits that are waiting first. */
export async function closeParts({
  writerOrder,
  preparer,
  system,
  engine,
  indexer,
  grepper,
  heads,
  database,
}: ServiceParts): Promise<void> {
  await writerOrder.drain();
  await preparer.close();
  await system.drain();
  await engine.drain();
  await grepper.close();
  await indexer.close();
  heads.failWaiters(new JournalError("unavailable", "the daemon is stopping"));
  await database.driver.close();
}

/** Only daemons have confined writers, so other commands are spared the question. */
async function localDataFolderOf({ driver }: Database, isDaemon: boolean): Promise<string | undefined> {
  return isDaemon && !driver.file ? (await localServerFiles(driver.location)).dataFolder : undefined;
}

function artifactFolderOf(database: Database, { home, artifacts }: ServiceSettings): string | undefined {
  if (artifacts === undefined) return database.driver.file && join(home, "artifacts");
  return artifacts === "db" || artifacts.includes("://") ? undefined : artifacts;
}
