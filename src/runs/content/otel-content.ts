// Spans and log records that came over OTLP. The receiver's own mapping finds their text again.
import { correlationIdOf } from "../../agents/correlation-id.js";
import { userMessage } from "../../agents/facts.js";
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
  // A brief is a prompt that the receiver knew to be a subagent's. One request may tell of several calls.
  const own = tellings.filter(({ type }) => type === entry.type);
  const ofCall = own.find(
    ({ correlationId }) => correlationId && correlationIdOf(correlationId) === entry.correlation_id,
  );
  return ofCall ?? own[0] ?? tellings.find(({ type }) => type === userMessage.type) ?? tellings[0];
}
