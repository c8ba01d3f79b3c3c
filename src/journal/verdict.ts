export const verifyScopes = ["chain", "projection", "artifacts"] as const;
export type VerifyScope = (typeof verifyScopes)[number];

export const defaultScopes: readonly VerifyScope[] = ["chain", "projection"];

export interface VerifyOptions {
  /** The chain is always checked. By default the projections are too. */
  scopes?: readonly VerifyScope[] | undefined;
  signal?: AbortSignal | undefined;
}

export type DamageKind = "modified" | "missing" | "truncated" | "projection_mismatch" | "artifact_unavailable";

export interface Damage {
  kind: DamageKind;
  /** The first entry affected; 0 is the genesis document. */
  seq: number;
  message: string;
}

/** The field of a scope that was not checked is absent. */
export interface VerifyResult {
  ok: boolean;
  journal_id: string;
  /** How many entries form an intact chain from genesis. */
  entries: number;
  head_hash: string;
  hash_chain_ok: boolean;
  projection_ok?: boolean;
  artifact_bytes_available?: boolean;
  /** The first damage found in each scope that failed. */
  problems?: Damage[];
}
