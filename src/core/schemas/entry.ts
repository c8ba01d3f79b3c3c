// What a client writes as an entry has no schema: entry/entry-draft.ts checks it by hand, which is faster.

import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import type { Json } from "../json/json.js";
import { Hash, IdentitySchema, Name, OrNull, Seq, SourceName, Spooled, Text, Time, WholeNumber } from "./basics.js";

export const ArtifactRefSchema = Type.Object(
  {
    content_type: OrNull(Text(255, 1)),
    hash: Hash,
    name: Type.String({ pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$" }),
    redacted: Type.Optional(Type.Literal(true, { description: "Set by the service when it took a secret out" })),
    size_bytes: WholeNumber("The artifact's length"),
  },
  { title: "ArtifactRef" },
);
export type ArtifactRef = Static<typeof ArtifactRefSchema>;

export const EntrySchema = Type.Object(
  {
    actor: IdentitySchema,
    artifact_refs: Type.Array(ArtifactRefSchema),
    correlation_id: OrNull(Text(128, 1)),
    entry_id: Text(64),
    journal_id: Type.String(),
    observed_at: Time,
    occurred_at: Time,
    parent_entry_id: OrNull(Text(64, 1)),
    prev_hash: Hash,
    schema_version: Type.Integer(),
    seq: Seq,
    source: SourceName,
    status: OrNull(Name(64)),
    subjects: Type.Array(Type.String()),
    summary: Type.Unsafe<Json>({ description: "Any JSON value, with its numbers as they were written" }),
    tenant_id: Type.String(),
    type: Name(128),
    writer: IdentitySchema,
    entry_hash: Hash,
  },
  { title: "Entry" },
);
/** A stored line, parsed. */
export type Entry = Static<typeof EntrySchema>;

export const AppendResultSchema = Type.Object(
  {
    journal_id: Type.String(),
    append_id: Type.String({ description: "The request's idempotency key" }),
    first_seq: Seq,
    last_seq: Seq,
    count: WholeNumber("How many entries the request had", 1),
    head_hash: Hash,
    idempotent: Type.Boolean({ description: "True for a replay: an earlier request with this key stored the entries" }),
    spooled: Spooled,
  },
  { title: "AppendResult" },
);
export type AppendResult = Static<typeof AppendResultSchema>;

export const StoredArtifactSchema = Type.Object(
  {
    artifact_hash: Hash,
    size_bytes: WholeNumber("The length of what was stored"),
    detected_content_type: Type.String(),
    storage_type: Type.String(),
    redacted: Type.Boolean({ description: "Whether a secret was taken out" }),
  },
  { title: "StoredArtifact" },
);
export type StoredArtifact = Static<typeof StoredArtifactSchema>;
