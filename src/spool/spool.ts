import { adminGrant, type Grant, grantOfTerms, holds } from "../access/caller.js";
import { guard } from "../access/guard.js";
import { type Meter, metered } from "../access/metered.js";
import type { JournalApi } from "../core/api.js";
import { hasCode, JournalError } from "../core/errors.js";
import { isGeneratedJournalId } from "../core/ids.js";
import { maxPageItems } from "../core/limits.js";
import type { RedactionRules } from "../core/secrets/redaction-rules.js";
import { DiskRoom } from "../service/limits/disk-room.js";
import { Courier } from "./courier.js";
import { Queue } from "./queue.js";
import { ServerChecks } from "./server-checks.js";
import { impatiently, isTrouble, type ServerAddress, ServerLink } from "./server-link.js";
import { serverReads } from "./server-reads.js";
import { SpoolFile } from "./spool-file.js";
import { type Backlog, backlogsIn } from "./spool-report.js";
import { defaultSpoolLimitBytes, SpoolRoom } from "./spool-room.js";
import { SpooledHeads } from "./spooled-heads.js";
import { SpooledWrites } from "./spooled-writes.js";
import { Uploads } from "./uploads.js";

const dayMs = 86_400_000;
const rememberMs = { journals: 30 * dayMs, uploads: dayMs };
/** A journal may be committed some time after the time that it bears. */
const listingOverlapMs = 60_000;

export interface SpoolSettings extends ServerAddress {
  path: string;
  limitBytes?: number | undefined;
  localPatterns: RedactionRules["patterns"];
  /** Whether to keep learning which journals the server has, so that they can be written to once it is away. */
  listsJournals: boolean;
  report(message: string): void;
}

/** `JournalApi` on a server, where writes are acknowledged from a local file and delivered in the background. */
export class Spool {
  /** Told when this process has added to a journal on the server. */
  onDelivered: ((journalId: string) => void) | undefined;
  readonly #settings: SpoolSettings;
  readonly #link: ServerLink;
  readonly #queue: Queue;
  readonly #checks: ServerChecks;
  readonly #meters: { limit: Meter; disk: Meter };
  #courier: Courier | undefined;
  #listedAtMs: number | undefined;
  #tidiedAtMs = 0;

  private constructor(settings: SpoolSettings) {
    const file = new SpoolFile(settings.path);
    this.#settings = settings;
    this.#link = new ServerLink(file, settings);
    this.#queue = new Queue(file, this.#link.route);
    this.#checks = new ServerChecks(settings.localPatterns);
    // Delivery writes too, so the spool must never fill the disk to the last byte.
    const disk = new DiskRoom("spool", () => file.space.measure(), "spool").meterFor(undefined);
    this.#meters = { limit: new SpoolRoom(file, settings.limitBytes ?? defaultSpoolLimitBytes), disk };
  }

  /** A server that is away is no failure. One that refuses the token is. */
  static async open(settings: SpoolSettings): Promise<Spool> {
    const spool = new Spool(settings);
    try {
      await spool.#start();
      return spool;
    } catch (error) {
      await spool.close();
      throw error;
    }
  }

  get description(): string {
    return `the server at ${this.#link.client.description}, through the spool ${this.#link.route}`;
  }

  /** It enforces the token's rights, where they are known, but not `grant`. */
  apiFor(grant: Grant): JournalApi {
    const tokenGrant = this.tokenGrant();
    // A journal that is presumed to exist cannot be made with mkdir, so only ids that nobody would choose are.
    const mayCreate = holds(grant, "journal:create") && holds(tokenGrant, "journal:create");
    const isPresumed = (id: string): boolean =>
      !mayCreate || isGeneratedJournalId(id) || grant.journalIds?.includes(id) === true;
    const heads = new SpooledHeads(this.#queue, this.#link);
    const checks = () => this.#checks.current;
    const onWrite = (): void => this.#courier?.noteWrite();
    const writes = new SpooledWrites({ queue: this.#queue, link: this.#link, heads, checks, onWrite }, isPresumed);
    const api: JournalApi = {
      ...serverReads(this.#link),
      ...metered(metered(writes, this.#meters.disk), this.#meters.limit),
      getHead: (id, options) => heads.get(id, isPresumed, options),
      closeJournal: (id) => writes.closeJournal(id),
      sealJournal: async (id) => {
        await this.catchUp(id);
        if (this.backlogs(id).length === 0) return this.#link.whileAnswering(() => this.#link.client.sealJournal(id));
        throw new JournalError(
          "unavailable",
          `journal ${id} cannot be sealed until the spool has delivered its writes`,
        );
      },
    };
    return guard(api, tokenGrant);
  }

  /** Waits for the delivery of one journal's writes, or of all, unless the server is away. */
  async catchUp(journalId?: string): Promise<void> {
    await this.#courier?.catchUp(journalId);
  }

  backlogs(journalId?: string): Backlog[] {
    const own = backlogsIn(this.#queue.file).filter(({ spool }) => spool === this.#link.route);
    return own.filter((backlog) => (journalId ?? backlog.journal_id) === backlog.journal_id);
  }

  async close(): Promise<void> {
    await this.#courier?.stop();
    this.#link.client.close();
    await this.#checks.close();
    this.#queue.file.close();
  }

  async #start(): Promise<void> {
    await this.#link.register();
    try {
      await impatiently(this.#link.fetchTerms());
    } catch (error) {
      if (hasCode(error, "not_found")) throw new Error(`${this.#link.client.description} is too old for --spool`);
      if (!isTrouble(error) || hasCode(error, "unauthenticated")) throw error;
      this.#link.noteFailure(error);
    }
    await this.#checks.follow(this.#link.redaction());
    const { report } = this.#settings;
    if (!this.#link.redaction()) report("the server has never answered, so its own patterns apply only at delivery");
    this.#courier = new Courier(this.#queue, this.#link, {
      refresh: () => this.#refresh(),
      report,
      onDelivered: (journalId) => this.onDelivered?.(journalId),
    });
  }

  async #refresh(): Promise<void> {
    await this.#link.fetchTerms();
    await this.#checks.follow(this.#link.redaction());
    if (this.#settings.listsJournals && holds(this.tokenGrant(), "journal:find")) await this.#listJournals();
    if (Date.now() - this.#tidiedAtMs < dayMs) return;
    this.#tidiedAtMs = Date.now();
    await this.#queue.file.commit(() => {
      this.#queue.forgetBefore(Date.now() - rememberMs.journals);
      new Uploads(this.#queue).forgetBefore(Date.now() - rememberMs.uploads);
    });
  }

  /** The newest page is enough: older journals become known when they are used. */
  async #listJournals(): Promise<void> {
    const startMs = Date.now();
    const since = this.#listedAtMs === undefined ? undefined : `${startMs - this.#listedAtMs + listingOverlapMs}ms`;
    const { matches } = await this.#link.client.search({ limit: maxPageItems, since });
    const unknownIds = matches.map((match) => match.journal_id).filter((id) => !this.#queue.findJournal(id));
    if (unknownIds.length > 0) await this.#queue.file.commit(() => unknownIds.map((id) => this.#queue.addJournal(id)));
    this.#listedAtMs = startMs;
  }

  /** Until the server has said otherwise, the token is taken to have every right. */
  tokenGrant(): Grant {
    const terms = this.#link.ownTerms();
    return terms ? grantOfTerms(terms) : adminGrant;
  }
}
