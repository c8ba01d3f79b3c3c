import * as Type from "@sinclair/typebox";
import { formatEntry } from "../core/entry/entry-line.js";
import { formatSeal } from "../core/evidence/seal.js";
import { defaultPageItems, feedContractVersion } from "../core/limits.js";
import { AttestersReplySchema } from "../core/schemas/attesters.js";
import { ClosedObject, WholeNumber } from "../core/schemas/basics.js";
import { CheckpointReplySchema, SealSchema, SealsSummarySchema } from "../core/schemas/evidence.js";
import {
  ActivateReplySchema,
  ActivateRequestSchema,
  FeedAuditReplySchema,
  type FeedPage,
  FeedPageReplySchema,
  FeedRequestSchema,
} from "../core/schemas/feed.js";
import { ProofReplySchema } from "../core/schemas/proof.js";
import { BinarySchema, bytesRoute, json, jsonRoute, ndjson, type Route } from "./route.js";
import { allowPauses, slowJson, streamed } from "./streaming.js";

/** The feed's contract is at version 2, but has kept the errors of version 1. */
const feedRoute = { maxBodyBytes: 64 * 1024, errorContractVersion: 1 };

function envelope(journalId: string) {
  return { contract_version: feedContractVersion, scope: { journal_id: journalId } } as const;
}

/** Entries go in as the bytes that were hashed, so the reply is put together from pieces of JSON text. */
function formatPage(journalId: string, { changes, ...state }: FeedPage): string {
  const items = changes.map(({ cursor, change: { entry, ...change } }) => {
    const changeJson = entry ? withMember(change, "entry", formatEntry(entry)) : JSON.stringify(change);
    return withMember({ cursor }, "change", changeJson);
  });
  const pageJson = withMember(state, "changes", `[${items.join(",")}]`);
  return withMember(envelope(journalId), "page", pageJson);
}

/** The JSON of an object that is not empty, with one more member whose value is JSON already. */
function withMember(object: object, name: string, valueJson: string): string {
  return `${JSON.stringify(object).slice(0, -1)},"${name}":${valueJson}}`;
}

export const evidenceRoutes: Route[] = [
  bytesRoute({
    method: "POST",
    url: "/v1/journals/:id/seal",
    summary: "Seal the head",
    produces: json,
    returns: "The seal, which is the earlier one if the head has not moved",
    reply: SealSchema,
    handle: async ({ api, journalId }) => formatSeal(await api.sealJournal(journalId)),
  }),
  bytesRoute({
    method: "GET",
    url: "/v1/journals/:id/seals",
    summary: "List seals",
    query: ClosedObject({
      from_seq: Type.Optional(WholeNumber("Start at this seq")),
      limit: Type.Optional(WholeNumber(`At most this many: by default ${defaultPageItems}`, 1)),
    }),
    produces: ndjson,
    returns: "A seal on each line, oldest first",
    reply: SealSchema,
    async handle({ api, journalId, query }) {
      const seals = await api.listSeals(journalId, query.from_seq ?? 0, query.limit ?? defaultPageItems);
      return seals.map((seal) => `${formatSeal(seal)}\n`).join("");
    },
  }),
  jsonRoute({
    method: "GET",
    url: "/v1/journals/:id/seals/summary",
    summary: "Measure the seals, without listing them",
    returns: "Their size, and the time of the newest",
    reply: SealsSummarySchema,
    handle: ({ api, journalId }) => api.describeSeals(journalId),
  }),
  bytesRoute({
    method: "GET",
    url: "/v1/journals/:id/proof",
    summary: "Prove entries to someone who has only the public key",
    query: ClosedObject({ seq: Type.Array(WholeNumber("An entry to prove; repeatable", 1)) }),
    produces: json,
    returns: "The proof, and what to know before handing it on",
    reply: ProofReplySchema,
    handle: (call) => slowJson(call, () => call.api.prove(call.journalId, call.query.seq)),
  }),
  bytesRoute({
    method: "GET",
    url: "/v1/checkpoint",
    summary: "Sign the head of the store's log of seals",
    produces: json,
    returns: "The checkpoint, and its verifier key",
    reply: CheckpointReplySchema,
    handle: (call) => slowJson(call, () => call.api.getCheckpoint()),
  }),
  jsonRoute({
    method: "GET",
    url: "/v1/attesters",
    summary: "Say how far the log's witnesses and its time-stamp authority are behind",
    returns: "Each of them, and the witnesses' quorum",
    reply: AttestersReplySchema,
    handle: async ({ api }) => ({ attesters: await api.describeAttesters() }),
  }),
  bytesRoute({
    method: "GET",
    url: "/v1/journals/:id/export",
    summary: "Export the journal, or the segment between two of its seals",
    query: ClosedObject({
      after: Type.Optional(WholeNumber("Start a segment after this sealed seq, or 0")),
      through: Type.Optional(WholeNumber("End a segment at this sealed seq: by default the newest", 1)),
    }),
    produces: "application/x-tar",
    returns: "An archive",
    reply: BinarySchema,
    async handle(call) {
      const archive = await streamed(call, call.api.exportJournal(call.journalId, call.query));
      allowPauses(call);
      return archive;
    },
  }),
  bytesRoute({
    method: "POST",
    url: "/v1/journals/:id/changes",
    summary: "Read a page of the verified feed",
    body: FeedRequestSchema,
    ...feedRoute,
    produces: json,
    returns: "The page",
    reply: FeedPageReplySchema,
    handle: async ({ api, journalId, body }) => formatPage(journalId, await api.readChanges(journalId, body.query)),
  }),
  jsonRoute({
    method: "POST",
    url: "/v1/journals/:id/changes/audit",
    summary: "Check a range of links, without returning them",
    body: FeedRequestSchema,
    ...feedRoute,
    returns: "What was checked",
    reply: FeedAuditReplySchema,
    handle: async ({ api, journalId, body }) => ({
      ...envelope(journalId),
      audit: await api.auditChanges(journalId, body.query),
    }),
  }),
  jsonRoute({
    method: "POST",
    url: "/v1/journals/:id/changes/activate",
    summary: "Get the feed's baseline; every journal is active from its creation",
    body: ActivateRequestSchema,
    ...feedRoute,
    returns: "The baseline",
    reply: ActivateReplySchema,
    handle: async ({ api, journalId }) => ({ ...envelope(journalId), baseline: await api.activateChanges(journalId) }),
  }),
];
