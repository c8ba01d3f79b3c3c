import { isOtelRecord } from "../../agents/otel/otel-record.js";
import { isJsonObject } from "../../core/json/json.js";
import type { Tokens } from "../../core/schemas/runs.js";
import { ClaudeTally } from "./claude-usage.js";
import { CodexTally } from "./codex-usage.js";
import { type AgentEntry, agentOf } from "./content.js";
import { GeminiTally } from "./gemini-usage.js";
import { OpencodeTally } from "./opencode-usage.js";
import { OtelTally } from "./otel-usage.js";
import { PlainTally } from "./plain-usage.js";
import type { Usage } from "./token-ledger.js";

export type { Usage } from "./token-ledger.js";

/** Adds up a run's tokens, and counts each once. It is given every entry of the agent's, echoes too, in order. */
export class UsageTally {
  readonly #tallies = {
    claude: new ClaudeTally(),
    codex: new CodexTally(),
    gemini: new GeminiTally(),
    opencode: new OpencodeTally(),
    otel: new OtelTally(),
    plain: new PlainTally(),
  };

  add(given: AgentEntry): void {
    const { entry, event, nth } = given;
    // All of an event is read with its first entry, except where only a later one says that its counts are new.
    if (!isJsonObject(event) || (nth > 0 && entry.type !== "agent.usage")) return;
    const tally = isOtelRecord(event) ? "otel" : (agentOf(given) ?? "plain");
    this.#tallies[tally].add({ entry, event, nth });
  }

  total(): Usage {
    const all = Object.values(this.#tallies).map((tally) => tally.account());
    const accounts = all.filter(({ batches, statedUsd }) => batches.length > 0 || statedUsd !== undefined);
    const batches = accounts.flatMap((account) => account.batches);
    const byModel = new Map<string, Tokens>();
    for (const { model, counts } of batches) {
      const sum = byModel.get(model) ?? { input: 0, output: 0, cache_read: 0, cache_write: 0 };
      for (const name of Object.keys(sum) as (keyof Tokens)[]) sum[name] += counts[name];
      byModel.set(model, sum);
    }
    const costs = accounts.flatMap(({ statedUsd }) => statedUsd ?? []);
    const isAllStated = costs.length > 0 && costs.length === accounts.length;
    return { byModel, batches, statedUsd: isAllStated ? costs.reduce((sum, usd) => sum + usd) : undefined };
  }
}
