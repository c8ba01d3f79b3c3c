import * as Type from "@sinclair/typebox";
import { requirePermission } from "../access/caller.js";
import { JournalError } from "../core/errors.js";
import { type VerifyScope, verifyModes, verifyScopes } from "../core/evidence/verdict.js";
import { ClosedObject, OneOf, WholeNumber } from "../core/schemas/basics.js";
import { VerifyResultSchema } from "../core/schemas/evidence.js";
import {
  CreatedJournalSchema,
  CreateRequestSchema,
  HeadSchema,
  JournalSchema,
  LabelChangeSchema,
} from "../core/schemas/journal.js";
import { WriterTermsSchema } from "../core/schemas/writer-terms.js";
import { bytesRoute, json, jsonRoute, type Route } from "./route.js";
import { slowJson } from "./streaming.js";

const defaultWaitMs = 20_000;
const maxWaitMs = 60_000;
const scopeName = `(${verifyScopes.join("|")})`;

export const journalRoutes: Route[] = [
  jsonRoute({
    method: "GET",
    url: "/v1/writer",
    summary: "Say how this token's writes are treated",
    returns: "What a spool needs in order to check and redact them in advance",
    reply: WriterTermsSchema,
    async handle({ grant, redaction }) {
      requirePermission(grant, "journal:append");
      if (!redaction) throw new JournalError("forbidden", "only a server tells this, and only to a token");
      return {
        permissions: [...grant.permissions],
        journals: grant.journalIds ? [...grant.journalIds] : null,
        redaction: { enabled: redaction.isOn, patterns: redaction.patterns?.text ?? null },
      };
    },
  }),
  jsonRoute({
    method: "POST",
    url: "/v1/journals",
    summary: "Create a journal",
    body: CreateRequestSchema,
    returns: "The journal",
    reply: CreatedJournalSchema,
    handle: ({ api, body }) => api.createJournal(body),
  }),
  jsonRoute({
    method: "GET",
    url: "/v1/journals/:id",
    summary: "Describe a journal",
    returns: "The journal, with its labels and its genesis document",
    reply: JournalSchema,
    handle: ({ api, journalId }) => api.getJournal(journalId),
  }),
  jsonRoute({
    method: "GET",
    url: "/v1/journals/:id/head",
    summary: "Get a journal's head, or wait for it to move",
    query: ClosedObject({
      after_seq: Type.Optional(WholeNumber("Wait until the head is no longer at this seq, or the journal is closed")),
      wait_ms: Type.Optional(
        WholeNumber(`Answer after this long in any case: by default ${defaultWaitMs}`, 0, maxWaitMs),
      ),
    }),
    returns: "The head",
    reply: HeadSchema,
    async handle({ api, journalId, query, lifetime }) {
      if (query.after_seq === undefined) return api.getHead(journalId);
      const timeout = new AbortController();
      const timer = setTimeout(() => timeout.abort(), query.wait_ms ?? defaultWaitMs);
      try {
        return await api.waitForHead(journalId, query.after_seq, AbortSignal.any([lifetime(), timeout.signal]));
      } catch (error) {
        if (timeout.signal.aborted) return api.getHead(journalId);
        throw error;
      } finally {
        clearTimeout(timer);
      }
    },
  }),
  jsonRoute({
    method: "POST",
    url: "/v1/journals/:id/close",
    summary: "Close a journal",
    returns: "The final head",
    reply: HeadSchema,
    handle: ({ api, journalId }) => api.closeJournal(journalId),
  }),
  jsonRoute({
    method: "POST",
    url: "/v1/journals/:id/labels",
    summary: "Add and remove labels",
    body: LabelChangeSchema,
    returns: "The head after the change",
    reply: HeadSchema,
    handle: ({ api, journalId, body }) => api.changeLabels(journalId, body),
  }),
  bytesRoute({
    method: "GET",
    url: "/v1/journals/:id/verify",
    summary: "Verify a journal",
    query: ClosedObject({
      mode: Type.Optional(OneOf(verifyModes)),
      against: Type.Optional(
        Type.String({ description: "The JSON of a seal or a feed cursor that was kept elsewhere" }),
      ),
      scope: Type.Optional(
        Type.String({ pattern: `^${scopeName}(,${scopeName})*$`, description: "What to check, separated by commas" }),
      ),
    }),
    produces: json,
    returns: "The verdict, also when it is a failure",
    reply: VerifyResultSchema,
    handle(call) {
      const { mode, against, scope } = call.query;
      const scopes = scope?.split(",") as VerifyScope[] | undefined;
      return slowJson(call, (signal) => call.api.verify(call.journalId, { mode, against, scopes, signal }));
    },
  }),
];
