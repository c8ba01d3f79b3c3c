import { RunStory } from "../runs/run-story.js";
import type { RunSource } from "../runs/source-entries.js";
import { StoryFeeder } from "../runs/story-feeder.js";
import { StepRows } from "./step-rows.js";

/** A row for each entry as it comes. So a call has one at its start, and another at its end with its outcome. */
export class Timeline {
  readonly #source: RunSource;
  readonly #feeder = new StoryFeeder(new RunStory({ meta: {} }, { keeps: "rows", maxTextChars: 1000 }));
  readonly #rows = new StepRows();

  constructor(source: RunSource) {
    this.#source = source;
  }

  async format(lines: Buffer): Promise<string> {
    let text = "";
    await this.#feeder.feed(this.#source, lines, (step, entry) => {
      // The end of what is not a call may be of another type than its start.
      const label = step.kind === "entry" && entry.seq !== step.seq ? entry.type : step.label;
      text += this.#rows.format({ ...step, label, seq: entry.seq, at: entry.occurred_at }, [], true);
    });
    return text;
  }
}
