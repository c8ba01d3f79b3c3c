import { attributeProcesses } from "./attribute-processes.js";
import { nestSubagents } from "./nest-subagents.js";
import type { RunStory } from "./run-story.js";
import type { Step, TimeSlice, ViewName } from "./run-views.js";
import { addTo, depthFirst, type StoryNode } from "./story-node.js";
import { isProblem, sliceTime } from "./time-slices.js";

export interface StoryViews extends Record<ViewName, Step[]> {
  timeSlices: TimeSlice[];
}

/** Puts the steps so far in each order that a reader can ask for. */
export function viewsOf(story: RunStory): StoryViews {
  const { nodes, totals } = story;
  const isTraced = ({ step }: StoryNode): boolean => step.kind === "process" || step.kind === "connection";
  const traced = nodes.filter(isTraced);
  const told = nodes.filter((node) => !isTraced(node) && isWorthTelling(node.step));
  if (story.isOutOfOrder) told.sort((a, b) => a.start.ms - b.start.ms);
  story.linkPrograms();
  if (traced.length > 0) {
    const calls = told.filter(({ step }) => step.kind === "call");
    attributeProcesses(calls, traced);
  }
  const nested = nestSubagents(told);
  return {
    story: nested,
    problems: nested.filter(isProblem),
    processes: processTree(traced),
    all: nodes.map(({ step }) => step),
    timeSlices: sliceTime(told, totals.firstMs, totals.lastMs),
  };
}

/** An agent may record a reply that holds only calls, or thinking that it keeps encrypted. */
function isWorthTelling({ kind, text }: Step): boolean {
  return kind !== "minor" && !((kind === "reply" || kind === "reasoning") && text.trim() === "");
}

function processTree(traced: readonly StoryNode[]): Step[] {
  const roots: StoryNode[] = [];
  const children = new Map<StoryNode, StoryNode[]>();
  for (const node of traced.toSorted((a, b) => a.start.ms - b.start.ms)) {
    if (node.parent) addTo(children, node.parent, node);
    else roots.push(node);
  }
  return Array.from(depthFirst(roots, children), ([{ step }, depth]) => ({ ...step, depth }));
}
