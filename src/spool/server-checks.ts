import type { WriterTerms } from "../core/schemas/writer-terms.js";
import { type RedactionRules, redactorFor } from "../core/secrets/redaction-rules.js";
import type { Redactor } from "../core/secrets/redactor.js";
import { Preparer } from "../service/append/preparer.js";

export interface Checks {
  redactor: Redactor;
  preparer: Preparer;
}

/** Validation and redaction by the server's rules. They make no fingerprints, since that key is the server's. */
export class ServerChecks {
  readonly #localPatterns: RedactionRules["patterns"];
  /** Oldest first. A write may still be using an older one. */
  readonly #versions: (Checks & { rules: string })[] = [];

  /** `localPatterns` serve until the server's are known. */
  constructor(localPatterns: RedactionRules["patterns"]) {
    this.#localPatterns = localPatterns;
  }

  get current(): Checks {
    return this.#versions.at(-1) as Checks;
  }

  async follow(redaction: WriterTerms["redaction"] | undefined): Promise<void> {
    const serverPatterns = redaction?.patterns
      ? { file: "the server's patterns", text: redaction.patterns }
      : undefined;
    const rules = { isOn: redaction?.enabled ?? true, patterns: redaction ? serverPatterns : this.#localPatterns };
    if (JSON.stringify(rules) === this.#versions.at(-1)?.rules) return;
    const redactor = await redactorFor(rules);
    this.#versions.push({ redactor, preparer: new Preparer(redactor, rules, undefined), rules: JSON.stringify(rules) });
  }

  async close(): Promise<void> {
    await Promise.all(this.#versions.map(({ preparer }) => preparer.close()));
  }
}
