import * as Type from "@sinclair/typebox";
import { findArtifactRef } from "../core/entry/find-artifact.js";
import { defaultPageItems } from "../core/limits.js";
import { ClosedObject, Seq, WholeNumber } from "../core/schemas/basics.js";
import { StoredArtifactSchema } from "../core/schemas/entry.js";

import { BinarySchema, bytesRoute, jsonRoute, type Route } from "./route.js";
import { allowPauses, ranged } from "./streaming.js";

/** Whatever an entry declares, a browser gets a download that cannot run. */
export const inertHeaders = {
  "x-content-type-options": "nosniff",
  "content-security-policy": "sandbox; default-src 'none'",
};

const streamedBody = { mediaTypes: { "application/octet-stream": BinarySchema } } as const;

export const artifactRoutes: Route[] = [
  jsonRoute({
    method: "POST",
    url: "/v1/journal-artifacts",
    summary: "Upload bytes, with the secrets taken out of text",
    rawBody: streamedBody,
    returns: "The hash and size of what was stored, for an entry to attach",
    reply: StoredArtifactSchema,
    handle: (call) => call.api.uploadArtifact(call.bodyChunks()),
  }),
  jsonRoute({
    method: "PUT",
    url: "/v1/journal-artifacts/:hash",
    summary: "Upload exact bytes, which must have this hash",
    rawBody: streamedBody,
    returns: "The hash and size",
    reply: StoredArtifactSchema,
    handle: (call) => call.api.uploadArtifact(call.bodyChunks(), (call.request.params as { hash: string }).hash),
  }),
  jsonRoute({
    method: "GET",
    url: "/v1/journals/:id/artifacts",
    summary: "List the entries that have artifacts",
    query: ClosedObject({
      after_seq: Type.Optional(WholeNumber("Start after this seq")),
      limit: Type.Optional(WholeNumber(`At most this many: by default ${defaultPageItems}`, 1)),
    }),
    returns: "Their seqs, in order",
    reply: Type.Array(Seq),
    handle: ({ api, journalId, query }) =>
      api.listArtifactSeqs(journalId, { afterSeq: query.after_seq ?? 0, limit: query.limit ?? defaultPageItems }),
  }),
  bytesRoute({
    method: "GET",
    url: "/v1/journals/:id/entries/:seq/artifacts/:name",
    summary: "Read an entry's artifact, or a Range of it",
    produces: "application/octet-stream",
    servesRanges: true,
    returns: "The bytes",
    reply: BinarySchema,
    async handle(call) {
      const { api, journalId } = call;
      const { seq, name } = call.request.params as { seq: string; name: string };
      const ref = await findArtifactRef(api, journalId, Number(seq), name);
      const body = await ranged(call, ref.size_bytes, (offset, length) =>
        api.readArtifact(journalId, Number(seq), name, { offset, length }),
      );
      allowPauses(call);
      call.reply.headers({
        ...inertHeaders,
        "content-disposition": `attachment; filename="${encodeURIComponent(ref.name)}"`,
      });
      return body;
    },
  }),
];
