import { canonicalJson } from "../../core/json/canonical-json.js";
import { textAt } from "../event-members.js";
import { echo, state, usage } from "../facts.js";
import { claudeMeaning } from "./claude-events.js";
import { codexMeaning } from "./codex-events.js";
import { geminiMeaning } from "./gemini-events.js";
import { isToolSpan, toolSpanMeaning } from "./gen-ai-calls.js";
import { modelMeaning, usageOf } from "./gen-ai-models.js";
import type { Meaning, OtelRecord } from "./otel-record.js";

const agentsEvents = { claude: claudeMeaning, codex: codexMeaning, gemini: geminiMeaning };
/** The lowest severity of an error. */
const errorSeverity = 17;

/** What a span or a log record says, in our terms. It never throws, whatever the record holds. */
export function meaningOf(record: OtelRecord): Meaning {
  const { agent, isSpan } = record;
  if (agent !== undefined && agent !== "opencode") return isSpan ? agentsSpan(record) : agentsEvents[agent](record);
  if (isToolSpan(record)) return toolSpanMeaning(record);
  return modelMeaning(record) ?? (isSpan ? plainSpan(record) : plainLog(record));
}

/** These agents' spans repeat their events, and know less: Gemini CLI's say "ok" of a call that failed. */
function agentsSpan(record: OtelRecord): Meaning {
  const stated = record.agent === "codex" ? undefined : usageOf(record);
  if (stated) return { tellings: [usage], usage: stated, voice: "outer" };
  return { tellings: [record.agent === "codex" ? state : echo] };
}

function plainSpan(record: OtelRecord): Meaning {
  const { name, outcome } = record;
  const reason = outcome === "error" ? record.errorText : undefined;
  return { tellings: [{ type: "otel.span", status: outcome, text: reason ? `${name}: ${reason}` : name }] };
}

function plainLog({ name, summary }: OtelRecord): Meaning {
  const { body, severity_number: severity, severity_text: level } = summary;
  const isError =
    typeof severity === "number" ? severity >= errorSeverity : /^(?:error|fatal)/i.test(textAt(level) ?? "");
  const said = body === undefined || typeof body === "string" ? body : canonicalJson(body);
  const text = [name, said].filter(Boolean).join("  ");
  return { tellings: [{ type: "otel.log", status: isError ? "error" : undefined, text }] };
}
