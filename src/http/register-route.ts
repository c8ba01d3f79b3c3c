import { type Duplex, Readable } from "node:stream";
import type { TSchema } from "@sinclair/typebox";
import type { FastifyInstance, FastifyReply, FastifyRequest, FastifySchema, preParsingHookHandler } from "fastify";
import type { Authenticated } from "../access/caller.js";
import { hasCode, JournalError } from "../core/errors.js";
import { isJournalId } from "../core/ids.js";
import { decodeUtf8 } from "../core/json/framing.js";
import { parseJson } from "../core/json/json.js";
import { maxDocumentBytes } from "../core/limits.js";
import { ClosedObject } from "../core/schemas/basics.js";
import { checkShape } from "../core/schemas/check-shape.js";
import { ErrorReplySchema } from "../core/schemas/error.js";
import type { BodyBudget } from "./body-budget.js";
import { bodyChunks, isGzipped } from "./request-body.js";
import { BinarySchema, type Call, json, type Route } from "./route.js";

const reauthenticateMs = 500;

export interface RouteContext {
  authenticate(secret: string | undefined, connection: Duplex): Promise<Authenticated>;
  /** For routes that take a token in some other form than Bearer. */
  tokenOf?(request: FastifyRequest): string | undefined;
  /** Long calls that are running, for a shutdown to end. */
  running: Set<AbortController>;
  bodies: BodyBudget;
}

export function registerRoute(app: FastifyInstance, route: Route, context: RouteContext): void {
  const { body: bodySchema, produces } = route;
  const { tokenOf = bearerTokenOf } = context;
  const callers = new WeakMap<FastifyRequest, Authenticated>();
  const authenticate = (request: FastifyRequest): Promise<Authenticated> =>
    context.authenticate(tokenOf(request), request.raw.socket);
  const holdsBody = bodySchema !== undefined || route.maxBodyBytes !== undefined;
  const bodyLimit = route.maxBodyBytes ?? maxDocumentBytes;
  const isStreamed = route.rawBody !== undefined && route.maxBodyBytes === undefined;
  const chunksOf = (request: FastifyRequest, reply: FastifyReply): AsyncIterable<Buffer> => {
    if (isStreamed) return bodyChunks(request.raw, { maxBytes: Number.POSITIVE_INFINITY });
    const onUnpacked = (bytes: number): void => context.bodies.charge(request, reply, tokenOf(request) ?? "", bytes);
    return bodyChunks(request.raw, { maxBytes: bodyLimit, onUnpacked });
  };

  app.route({
    method: route.method,
    url: route.url,
    bodyLimit,
    config: { errorContractVersion: route.errorContractVersion },
    schema: schemasOf(route),
    ...(route.replyWithError && { errorHandler: route.replyWithError }),
    // Before the body is read, so that a stranger cannot make the server hold one.
    async onRequest(request, reply) {
      const caller = await authenticate(request);
      caller.onRequest?.();
      callers.set(request, caller);
      if (!isGzipped(request.raw) && holdsBody) context.bodies.reserve(request, reply, tokenOf(request) ?? "");
    },
    preParsing: route.rawBody ? [] : unpacking(chunksOf),
    onError(request, _reply, error, done) {
      const { id = "" } = request.params as { id?: string };
      const denial = {
        request: `${route.method} ${route.url}`,
        journal_id: isJournalId(id) ? id : undefined,
        reason: error.message,
      };
      if (hasCode(error, "forbidden")) callers.get(request)?.onDenied?.(denial);
      done();
    },
    preValidation(request, _reply, done) {
      const bytes = (request.body ?? Buffer.alloc(0)) as Buffer;
      request.body = bodySchema ? parseDocument(bytes, bodySchema) : bytes;
      done();
    },
    handler(request, reply) {
      const { api, grant, findUsedKeys, redaction } = callers.get(request) as Authenticated;
      reply.type(produces).header("cache-control", "no-store");
      return route.handle({
        api,
        grant,
        findUsedKeys,
        redaction,
        journalId: (request.params as { id: string }).id,
        query: request.query,
        body: request.body,
        request,
        reply,
        bodyChunks: () => chunksOf(request, reply),
        lifetime: () => lifetimeOf(reply, context.running, () => authenticate(request)),
      } as Call<never, never>);
    },
  });
}

/** Has Fastify gather the unpacked body in place of the one that was sent. */
function unpacking(
  chunksOf: (request: FastifyRequest, reply: FastifyReply) => AsyncIterable<Buffer>,
): preParsingHookHandler {
  return (request, reply, sent, done) => {
    if (!isGzipped(request.raw)) return done(null, sent);
    const unpacked = Readable.from(chunksOf(request, reply), { objectMode: false });
    // Fastify compares this, and not what it gathered, with Content-Length.
    const receivedEncodedLength = Number(request.headers["content-length"] ?? 0);
    done(null, Object.assign(unpacked, { receivedEncodedLength }));
  };
}

/** The route as Fastify describes it, which is also what `/openapi.json` is made from. */
function schemasOf(route: Route): FastifySchema {
  const bodyTypes = route.body ? { [json]: route.body } : route.rawBody?.mediaTypes;
  const success = { description: route.returns, content: contentOf({ [route.produces]: route.reply }) };
  const part = { description: "The bytes of the Range", content: contentOf({ [route.produces]: BinarySchema }) };
  return {
    summary: route.summary,
    security: [{ token: [] }],
    querystring: route.query ?? ClosedObject({}),
    ...(route.headers && { headers: route.headers }),
    ...(bodyTypes && { body: { content: contentOf(bodyTypes) } }),
    response: { 200: success, ...(route.servesRanges && { 206: part }), default: ErrorReplySchema },
  };
}

function contentOf(mediaTypes: Record<string, TSchema>): Record<string, { schema: TSchema }> {
  return Object.fromEntries(Object.entries(mediaTypes).map(([mediaType, schema]) => [mediaType, { schema }]));
}

function parseDocument(bytes: Buffer, schema: TSchema): unknown {
  // trim() also takes a byte order mark.
  const text = decodeUtf8(bytes, "the body").trim();
  return checkShape(schema, parseJson(text || "{}"), "the body", "bad_request");
}

export function bearerTokenOf(request: FastifyRequest): string | undefined {
  return /^Bearer +(\S+)/i.exec(request.headers.authorization ?? "")?.[1];
}

function lifetimeOf(
  reply: FastifyReply,
  running: Set<AbortController>,
  authenticate: () => Promise<unknown>,
): AbortSignal {
  const lifetime = new AbortController();
  const timer = setInterval(() => {
    authenticate().catch((error) => {
      if (hasCode(error, "unauthenticated")) lifetime.abort(error);
    });
    // Quiet is normal here, so only a client that leaves output unread is timed out.
    if (!reply.raw.writableNeedDrain) reply.raw.socket?.setTimeout?.(reply.server.server.timeout);
  }, reauthenticateMs);
  const end = (): void => {
    clearInterval(timer);
    running.delete(lifetime);
    lifetime.abort(new JournalError("unavailable", "the connection has ended"));
  };
  running.add(lifetime);
  if (reply.raw.destroyed) end();
  else reply.raw.once("close", end);
  return lifetime.signal;
}
