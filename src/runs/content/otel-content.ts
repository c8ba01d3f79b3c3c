// Spans and log records that came over OTLP. The receiver's own mapping finds their text again.
import { meaningOf } from "../../agents/otel/meaning.js";
import { isOtelRecord, OtelRecord, type Telling } from "../../agents/otel/otel-record.js";
import type { EventEntry, EventReader } from "./agent-entry.js";
import { hasResult, resultText } from "./event-parts.js";

export const otelReader: EventReader = {
  recognizes: isOtelRecord,
  agentOf: (event) => new OtelRecord(event).agent,
  textOf: (given) => tellingOf(given)?.text,
  callOf(given) {
    const { text, input, output, exitCode, subagentId } = tellingOf(given) ?? {};
    if (!hasResult(given.entry)) return { text, input, subagentId };
    return { input, output: resultText(output), exitCode, subagentId };
  },
};

/** By its type and not its place, since what another record had said got no entry. */
function tellingOf({ entry, event }: EventEntry): Telling | undefined {
  const { tellings } = meaningOf(new OtelRecord(event));
  // A brief is a prompt that the receiver knew to be a subagent's. Both ends of a call hold all of it.
  return tellings.find(({ type }) => type === entry.type) ?? tellings[0];
}
