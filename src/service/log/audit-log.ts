import { setImmediate as yieldToLoop } from "node:timers/promises";
import type { StoreProblem } from "../../core/admin-api.js";
import { TreeBuilder, type TreeHead } from "../../core/proofs/merkle.js";
import { leafOfSeal } from "../../core/proofs/verify-inclusion.js";
import type { Reader } from "../../store/database.js";
import { type LeafRow, leafPages } from "../../store/tables/log-rows.js";
import { type LoggedSeal, parseLoggedSeal } from "./logged-seal.js";
import { LoggedSealCheck } from "./logged-seal-check.js";

export interface LogAudit {
  size: number;
  /** How many leaves come before the first that has a problem. */
  soundLeaves: number;
  /** The first problem of each journal, and the first of the log's own rows. */
  problems: StoreProblem[];
  /** The root at each size that was asked for, as far as the log reaches. */
  roots: Map<number, string>;
  /** Each journal that the log names, as its tenant, a space and its id. */
  journals: Set<string>;
}

/** Reads every leaf, and trusts no stored node. */
export async function auditLog(reader: Reader, sizes: readonly number[], signal?: AbortSignal): Promise<LogAudit> {
  const check = new LoggedSealCheck(reader);
  const tree = new TreeBuilder();
  const roots = new Map([[0, tree.root()]]);
  const problems = new Map<string, StoreProblem>();
  const journals = new Set<string>();
  let soundLeaves = 0;
  for await (const rows of leafPages(reader)) {
    for (const row of rows) {
      const seal = parseLoggedSeal(row.line);
      if (seal) journals.add(`${seal.tenant_id} ${seal.journal_id}`);
      const problem = await problemOf(check, row, seal, tree.size);
      const subject = `${problem?.tenant_id} ${problem?.journal_id}`;
      if (problem && !problems.has(subject)) problems.set(subject, problem);
      if (problems.size === 0) soundLeaves++;
      // From the seal itself, so that a root vouches for the very lines that were checked.
      tree.add(leafOfSeal(row.line));
      if (sizes.includes(tree.size)) roots.set(tree.size, tree.root());
    }
    await yieldToLoop();
    signal?.throwIfAborted();
  }
  return { size: tree.size, soundLeaves, problems: [...problems.values()], roots, journals };
}

/** Undefined if the audited log begins with this head. */
export function departureFrom(head: TreeHead, audit: LogAudit, what: string): StoreProblem | undefined {
  if (audit.roots.get(head.size) === head.root) return undefined;
  if (audit.size < head.size)
    return { kind: "truncated", message: `${what} covers ${head.size} seals, but the log has only ${audit.size}` };
  return { kind: "diverged", message: `the log's first ${head.size} seals are not those that ${what} covers` };
}

async function problemOf(
  check: LoggedSealCheck,
  row: LeafRow,
  seal: LoggedSeal | undefined,
  index: number,
): Promise<StoreProblem | undefined> {
  if (row.position !== index) return { kind: "missing", message: `the log lacks leaf ${index}` };
  if (!seal || leafOfSeal(row.line) !== row.leaf)
    return { kind: "modified", message: `leaf ${index} of the log is not the hash of a seal` };
  const damage = await check.damageOf(seal, row.line);
  return damage && { tenant_id: seal.tenant_id, journal_id: seal.journal_id, ...damage };
}
