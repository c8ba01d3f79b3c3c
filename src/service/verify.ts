import { setImmediate as yieldToLoop } from "node:timers/promises";
import { ChainVerifier, DamageFound } from "../journal/chain-verifier.js";
import { splitLines } from "../journal/entry-line.js";
import { type Damage, defaultScopes, type VerifyOptions, type VerifyResult } from "../journal/verdict.js";
import { findStrayRow, readAuditPages } from "../store/audit-reads.js";
import type { Session } from "../store/database.js";
import { type JournalName, lockState } from "../store/journal-rows.js";
import { selectLabelRows } from "../store/label-rows.js";
import { findArtifactDamage } from "./artifact-check.js";
import type { ServiceParts } from "./journal-service.js";
import { requireJournal } from "./journals.js";
import { ProjectionCheck } from "./projection-check.js";

/** Checks a journal up to the head that it has now, a page at a time, so appends go on meanwhile. */
export async function verifyJournal(
  { database, artifacts }: ServiceParts,
  name: JournalName,
  options: VerifyOptions,
): Promise<VerifyResult> {
  const scopes = options.scopes ?? defaultScopes;
  const { journal, labelRows, strayEntry, strayProjection } = await database.transaction((session) =>
    snapshot(session, name),
  );
  const chain = new ChainVerifier({ ...name, genesis: journal.genesis, genesisHash: journal.genesis_hash });
  let projection: ProjectionCheck | undefined;
  let chainDamage: Damage | undefined;
  let artifactDamage: Damage | undefined;
  const checksArtifacts = scopes.includes("artifacts");
  try {
    const genesis = chain.checkGenesis();
    if (scopes.includes("projection")) projection = new ProjectionCheck(journal, genesis);
    const range = { journalKey: journal.journal_key, afterSeq: 0, lastSeq: journal.head_seq };
    for await (const page of readAuditPages(database, range)) {
      // Lets appends in, and the request for the next page out.
      await yieldToLoop();
      for (const line of splitLines(page.lines)) {
        const entry = chain.checkLine(line);
        projection?.addEntry(entry, line);
        if (checksArtifacts && entry.artifact_refs?.length)
          artifactDamage ??= await findArtifactDamage(artifacts, entry, options.signal);
      }
      projection?.endPage(page);
      options.signal?.throwIfAborted();
    }
    chain.checkEnd(journal.head_seq, journal.head_hash);
    if (strayEntry !== undefined)
      throw new DamageFound("modified", strayEntry, `an entry is stored at ${strayEntry}, outside the chain`);
    projection?.end(labelRows);
    if (strayProjection !== undefined)
      projection?.report(
        strayProjection,
        `a subject or artifact row names entry ${strayProjection}, which does not exist`,
      );
  } catch (error) {
    if (!(error instanceof DamageFound)) throw error;
    chainDamage = error.damage;
  }

  const problems = [chainDamage, projection?.damage, artifactDamage].filter((damage) => damage !== undefined);
  return {
    ok: problems.length === 0,
    journal_id: name.journalId,
    entries: chain.seq,
    head_hash: chain.headHash,
    hash_chain_ok: !chainDamage,
    // Past a break in the chain there is nothing to compare the projections with.
    ...(projection && (projection.damage || !chainDamage) && { projection_ok: !projection.damage }),
    ...(checksArtifacts && (artifactDamage || !chainDamage) && { artifact_bytes_available: !artifactDamage }),
    ...(problems.length > 0 && { problems }),
  };
}

/** What appends change, read under their lock. Entries up to this head never change. */
async function snapshot(session: Session, name: JournalName) {
  const row = await requireJournal(session, name);
  const journal = { ...row, ...(await lockState(session, row.journal_key)) };
  return {
    journal,
    labelRows: await session.all(selectLabelRows({ journalKey: journal.journal_key })),
    strayEntry: await findStrayRow(session, "journal_entries", journal.journal_key, journal.head_seq),
    strayProjection:
      (await findStrayRow(session, "journal_entry_subjects", journal.journal_key, journal.head_seq)) ??
      (await findStrayRow(session, "journal_entry_artifacts", journal.journal_key, journal.head_seq)),
  };
}
