import { checkedLines } from "../client/checked-lines.js";
import { statedHash, statedPrevHash } from "../core/entry/entry-line.js";
import { hasCode, JournalError } from "../core/errors.js";
import { maxPageItems } from "../core/limits.js";
import type { Head, Journal } from "../core/schemas/journal.js";
import type { RunOverview } from "../core/schemas/runs.js";
import { RunStory, type StoryOptions } from "./run-story.js";
import type { Pricer } from "./run-totals.js";
import type { RunReport, Step, StepDetail, StepPage, StepQuery } from "./run-views.js";
import type { RunSource } from "./source-entries.js";
import { readDetail } from "./step-detail.js";
import { StoryFeeder } from "./story-feeder.js";
import { type StoryViews, viewsOf } from "./story-views.js";

export type { RunSource };

const defaultTextChars = 2000;
const maxObservedInDetail = 200;

export interface ReaderOptions extends Partial<StoryOptions> {
  estimateUsd?: Pricer | undefined;
}

/** How far a journal has been read. */
interface Progress {
  journal: Journal;
  head: Head;
  story: RunStory;
  feeder: StoryFeeder;
  /** The hash that the next entry must link to. */
  lastHash: string;
  damage: string | null;
  views?: StoryViews | undefined;
}

/** Reads a journal as a run, a stretch at a time. It takes only entries that match their hashes and link up to the head. */
export class RunReader {
  source: RunSource;
  readonly #journalId: string;
  readonly #options: ReaderOptions;
  #progress: Progress | undefined;
  #reading: Promise<unknown> = Promise.resolve();

  constructor(source: RunSource, journalId: string, options: ReaderOptions = {}) {
    this.source = source;
    this.#journalId = journalId;
    this.#options = options;
  }

  /** Reads what is new, for about `waitMs` at most, and reports on all that has been read. */
  async report(waitMs: number = Number.POSITIVE_INFINITY): Promise<RunReport> {
    const progress = await this.#readOn(waitMs);
    const { journal, head, story, damage } = progress;
    const { changes, isConfined, isSpooled, isTraced, git } = story.totals;
    const views = viewsIn(progress);
    const { files, idleEdits } = changes.compare();
    const compared = { files, idle_edits: idleEdits, has_agent: changes.hasAgent, doubt: changes.doubt ?? null };
    return {
      journal_id: journal.journal_id,
      kind: journal.kind,
      title: journal.title,
      created_at: journal.created_at,
      labels: journal.labels,
      closed: head.closed,
      head_sealed: head.head_sealed,
      head_seq: head.seq,
      damage,
      is_confined: isConfined,
      is_spooled: isSpooled,
      is_traced: isTraced,
      git,
      changes: changes.isWatched ? compared : null,
      step_counts: {
        story: views.story.length,
        problems: views.problems.length,
        processes: views.processes.length,
        all: views.all.length,
      },
      time_slices: views.timeSlices,
      overview: await story.totals.overview(this.#options.estimateUsd),
    };
  }

  /** Reads to the end. Null if the journal is damaged, since totals of a part would pass for those of the whole. */
  async overview(): Promise<{ overview: RunOverview; headHash: string; isWhole: boolean } | null> {
    const { story, feeder, damage, lastHash } = await this.#readOn(Number.POSITIVE_INFINITY);
    if (damage) return null;
    const overview = await story.totals.overview(this.#options.estimateUsd);
    return { overview, headHash: lastHash, isWhole: !feeder.hasMissedSummary };
  }

  /** Of what `report` has read. */
  async steps({ view, from = 0, seq, limit }: StepQuery): Promise<StepPage> {
    const steps = viewsIn(this.#progress ?? (await this.#readOn(0)))[view];
    const start = seq === undefined ? from : placeOf(steps, seq);
    return { from: start, total: steps.length, steps: steps.slice(start, start + limit) };
  }

  /** The step that holds this entry. */
  async detail(seq: number): Promise<StepDetail> {
    const known = this.#progress;
    const progress = known && known.story.totals.seq >= seq ? known : await this.#readOn(Number.POSITIVE_INFINITY, seq);
    const node = progress.story.nodes.findLast(({ step, laterSeqs }) => step.seq === seq || laterSeqs?.includes(seq));
    if (!node) throw new JournalError("not_found", progress.damage ?? `journal ${this.#journalId} has no entry ${seq}`);
    const { step, laterSeqs = [] } = node;
    const under = viewsIn(progress).processes.filter((each) => each.call_seq === step.seq);
    const detail = await readDetail(this.source, this.#journalId, step, [step.seq, ...laterSeqs]);
    return { ...detail, observed: under.slice(0, maxObservedInDetail) };
  }

  /** Calls take turns, since each goes on where the last one stopped. */
  #readOn(waitMs: number, wantedSeq: number = Number.POSITIVE_INFINITY): Promise<Progress> {
    const untilMs = performance.now() + waitMs;
    const { source } = this;
    const reading = this.#reading.then(() => this.#read(source, untilMs, wantedSeq));
    this.#reading = reading.catch(() => {});
    return reading;
  }

  async #read(source: RunSource, untilMs: number, wantedSeq: number): Promise<Progress> {
    const id = this.#journalId;
    const [journal, head] = await Promise.all([source.getJournal(id), source.getHead(id)]);
    const progress = await this.#resume(source, journal, head);
    const { totals } = progress.story;
    try {
      for await (const lines of checkedLines(source, id, { afterSeq: totals.seq, limit: head.seq - totals.seq })) {
        if (statedPrevHash(lines) !== progress.lastHash)
          throw new JournalError("storage_inconsistency", `entry ${totals.seq + 1} does not follow what is before it`);
        const isFirstPage = totals.seq === 0;
        await progress.feeder.feed(source, lines).catch((error) => {
          // Part of the page is in the story, so it cannot be gone on with.
          this.#progress = undefined;
          throw error;
        });
        progress.lastHash = statedHash(lines);
        progress.views = undefined;
        const isShort = isFirstPage && head.seq <= maxPageItems;
        if (!isShort && (performance.now() > untilMs || totals.seq > wantedSeq + maxPageItems)) break;
      }
    } catch (error) {
      if (!hasCode(error, "storage_inconsistency", "journal_history_conflict")) throw error;
      progress.damage = error.message;
    }
    return progress;
  }

  /** Goes on from the last read, unless the history has been replaced since, as by a restore. */
  async #resume(source: RunSource, journal: Journal, head: Head): Promise<Progress> {
    const known = this.#progress;
    if (known && (await standsOn(source, known, head))) return Object.assign(known, { journal, head, damage: null });
    const { keeps = "steps", maxTextChars = defaultTextChars } = this.#options;
    const story = new RunStory(journal, { keeps, maxTextChars });
    const feeder = new StoryFeeder(story);
    this.#progress = { journal, head, story, feeder, lastHash: journal.genesis_hash, damage: null };
    return this.#progress;
  }
}

async function standsOn(source: RunSource, { journal, story, lastHash }: Progress, head: Head): Promise<boolean> {
  const { seq } = story.totals;
  if (seq === 0 || head.seq <= seq) return head.head_hash === lastHash;
  const { lines } = await source.readEntries(journal.journal_id, { afterSeq: seq, limit: 1 });
  return statedPrevHash(lines) === lastHash;
}

function viewsIn(progress: Progress): StoryViews {
  progress.views ??= viewsOf(progress.story);
  return progress.views;
}

/** The step that starts or ends with this entry, or else the one that starts nearest before it. */
function placeOf(steps: readonly Step[], seq: number): number {
  let nearest = 0;
  for (const [index, step] of steps.entries()) {
    if (step.seq === seq || step.end_seq === seq) return index;
    if (step.seq < seq && step.seq > (steps[nearest] as Step).seq) nearest = index;
  }
  return nearest;
}
