import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { maxLabelValueBytes } from "../limits.js";
import {
  ClosedObject,
  Hash,
  type Identity,
  IdentitySchema,
  Name,
  Omissible,
  OrNull,
  Seq,
  Spooled,
  Text,
  Time,
  WholeNumber,
} from "./basics.js";

export const LabelSchema = Type.Object({ key: Name(128), value: Text(maxLabelValueBytes) }, { title: "Label" });
export type Label = Static<typeof LabelSchema>;

const Duration = Type.Optional(Type.String({ description: "A duration such as 90d, counted from the close" }));
export const RetentionSchema = ClosedObject(
  { keep_hot_for: Duration, keep_artifacts_for: Duration, archive_after: Duration, delete_after: Duration },
  "Retention",
);
export type Retention = Static<typeof RetentionSchema>;

// A request's schema checks only its shape. Names are folded, and lengths checked, when it is put in normal form.
const GivenText = Omissible(Type.String());
const GivenLabels = Omissible(Type.Array(ClosedObject({ key: Type.String(), value: Type.String() })));
const GivenRetention = Type.Mapped(Type.KeyOf(RetentionSchema), () => GivenText, { additionalProperties: false });
const Meta = Type.Record(Type.String(), Type.String(), {
  additionalProperties: Type.String(),
  description: "Labels, with one value for each key",
});

export const CreateRequestSchema = ClosedObject(
  {
    journal_id: GivenText,
    kind: GivenText,
    title: GivenText,
    actor: Omissible(Type.Unsafe<Identity>(ClosedObject({ type: GivenText, id: GivenText }))),
    meta: Omissible(Meta),
    labels: GivenLabels,
    source: GivenText,
    retention: Omissible(Type.Unsafe<Retention>(GivenRetention)),
  },
  "CreateRequest",
);
export type CreateRequest = Static<typeof CreateRequestSchema>;

export const LabelChangeSchema = ClosedObject({ add: GivenLabels, remove: GivenLabels }, "LabelChange");
export type LabelChange = Static<typeof LabelChangeSchema>;

/** The summary of a label entry: only what really changed. */
export const LabelDifferenceSchema = Type.Object({ added: Type.Array(LabelSchema), removed: Type.Array(LabelSchema) });
export type LabelDifference = Static<typeof LabelDifferenceSchema>;

/** A create request in normal form. Two requests are the same when these are. */
const JournalDraftSchema = Type.Object({
  journal_id: Type.String(),
  kind: Name(64),
  title: OrNull(Text(255)),
  actor: OrNull(IdentitySchema),
  labels: Type.Array(LabelSchema),
  retention: OrNull(RetentionSchema),
});
export type JournalDraft = Static<typeof JournalDraftSchema>;

const described = { ...JournalDraftSchema.properties, tenant_id: Type.String(), created_at: Time, meta: Meta };

export const GenesisSchema = Type.Object(
  { ...described, format: Type.Integer(), source: Type.Literal("self_reported"), writer: IdentitySchema },
  { title: "Genesis" },
);
export type Genesis = Static<typeof GenesisSchema>;

export const JournalSchema = Type.Object(
  {
    ...described,
    closed_at: OrNull(Time),
    genesis_hash: Hash,
    genesis: Type.String({ description: "The genesis document, exactly as it was hashed" }),
  },
  { title: "Journal", description: "A journal, with its labels as they are now" },
);
export type Journal = Static<typeof JournalSchema>;

export const CreatedJournalSchema = Type.Object(
  {
    ...JournalSchema.properties,
    idempotent: Type.Boolean({ description: "True when an identical request had created the journal already" }),
    spooled: Spooled,
  },
  { title: "CreatedJournal" },
);
export type CreatedJournal = Static<typeof CreatedJournalSchema>;

export const HeadSchema = Type.Object(
  {
    seq: Seq,
    head_hash: Hash,
    head_sealed: Type.Boolean(),
    latest_seal_seq: OrNull(Seq),
    closed: Type.Boolean(),
    size_bytes: WholeNumber("The length of all entry lines, newlines included"),
    created_at: Time,
    updated_at: Time,
    spool: Type.Optional(
      Type.Object(
        {
          undelivered: WholeNumber("The writes that were acknowledged, and that the server does not have yet"),
          refused: WholeNumber("How many of them will not be delivered unless someone acts"),
          stale: Type.Boolean({ description: "The head is the last that was seen, and empty if none was" }),
        },
        { description: "Only through a mount with --spool" },
      ),
    ),
  },
  { title: "Head" },
);
export type Head = Static<typeof HeadSchema>;
