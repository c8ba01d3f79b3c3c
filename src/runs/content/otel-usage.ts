// One request's tokens may be on its span, on an event about it, and again in the sum on each span around it.
import { meaningOf } from "../../agents/otel/meaning.js";
import { numberIn, OtelRecord, type StatedUsage, type Voice } from "../../agents/otel/otel-record.js";
import type { Json } from "../../core/json/json.js";
import type { EventEntry } from "./agent-entry.js";
import { type Account, type Counts, countAt, kept, type Spending, TokenLedger, usdAt } from "./token-ledger.js";

/** Within a trace, only the first of these that gives tokens is counted. */
const voices: Voice[] = ["model", "event", "outer", "history"];

interface Claim extends Spending {
  spanId: string | undefined;
  parentSpanId: string | undefined;
  usd: number | undefined;
}

export class OtelTally {
  /** By trace, or by agent, since an agent's events may name no trace. */
  readonly #best = new Map<string, { rank: number; claims: Claim[] }>();

  add({ entry, event }: EventEntry): void {
    if (entry.type !== "agent.usage") return;
    const record = new OtelRecord(event);
    const { usage, voice = "model" } = meaningOf(record);
    if (!usage) return;
    const scope = record.agent ?? record.traceId ?? "";
    const rank = voices.indexOf(voice);
    if (rank < (this.#best.get(scope)?.rank ?? voices.length)) this.#best.set(scope, { rank, claims: [] });
    const best = this.#best.get(scope);
    if (best?.rank !== rank) return;
    best.claims.push({
      model: usage.model && kept(usage.model),
      counts: countsOf(usage),
      isSum: voice === "outer" && !record.agent,
      spanId: record.isSpan ? record.spanId : undefined,
      parentSpanId: record.parentSpanId,
      usd: usdAt(numberIn(usage.usd)),
    });
  }

  account(): Account {
    const counted = [...this.#best.values()].flatMap(({ claims }) => innermost(claims));
    const ledger = new TokenLedger();
    for (const claim of counted) ledger.add(undefined, claim);
    const costs = counted.flatMap(({ usd }) => usd ?? []);
    const isAllStated = costs.length > 0 && costs.length === counted.length;
    return { batches: ledger.batches(), statedUsd: isAllStated ? costs.reduce((sum, usd) => sum + usd) : undefined };
  }
}

/** A framework and the client that it calls may each make a span of the same request. */
function innermost(claims: readonly Claim[]): Claim[] {
  const parents = new Set(claims.map(({ parentSpanId }) => parentSpanId));
  return claims.filter(({ spanId }) => spanId === undefined || !parents.has(spanId));
}

function countsOf({ input, isInputWhole, outputs, cacheRead, cacheWrite }: StatedUsage): Counts {
  const count = (value: Json | undefined): number => countAt(numberIn(value));
  const cached = count(cacheRead) + count(cacheWrite);
  // An input that is smaller than its cached part cannot have included that.
  const includesCached = isInputWhole && count(input) >= cached;
  return {
    input: count(input) - (includesCached ? cached : 0),
    output: outputs.reduce<number>((total, each) => total + count(each), 0),
    cache_read: count(cacheRead),
    cache_write: count(cacheWrite),
    cache_write_1h: 0,
  };
}
