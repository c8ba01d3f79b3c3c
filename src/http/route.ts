import type { Readable } from "node:stream";
import type { Static, TObject, TSchema, TUnknown } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Authenticated } from "../access/caller.js";

/** One request, authenticated and validated. */
export interface Call<Query = unknown, Body = unknown> extends Authenticated {
  journalId: string;
  query: Query;
  body: Body;
  request: FastifyRequest;
  reply: FastifyReply;
  /** For a route with `rawBody`: the body, unpacked, within `maxBodyBytes`. */
  bodyChunks(): AsyncIterable<Buffer>;
  /** For long work: aborts when the client leaves, its token stops being valid, or the server stops. */
  lifetime(): AbortSignal;
}

interface RouteDescription<Query extends TObject, Body extends TSchema, Reply extends TSchema> {
  method: string;
  url: string;
  summary: string;
  query?: Query;
  headers?: TObject;
  /** The body is a JSON document with this schema. */
  body?: Body;
  /** The handler reads the body itself, from `bodyChunks`. */
  rawBody?: { mediaTypes: Record<string, TSchema> };
  /** On the unpacked body. Without it, a `rawBody` may have any length. */
  maxBodyBytes?: number;
  /** Set where an error's reply has a `contract_version`. */
  errorContractVersion?: number;
  /** For a route whose protocol has its own form of errors. */
  replyWithError?(error: Error, request: FastifyRequest, reply: FastifyReply): unknown;
  /** Whether a Range header is answered with a part of the reply. */
  servesRanges?: true;
  /** What a success means, in words. */
  returns: string;
  /** The schema of a success or, where that is lines of JSON, of each line. */
  reply: Reply;
}

type Handler<Query extends TObject, Body extends TSchema, Result> = (
  call: Call<Static<Query>, Static<Body>>,
) => Promise<Result>;

/** A route's schemas type its handler, validate its requests and become `/openapi.json`. */
export interface Route extends RouteDescription<TObject, TSchema, TSchema> {
  produces: string;
  handle(call: Call<never, never>): Promise<unknown>;
}

/** A route whose handler gives a value, which is sent as JSON. */
export function jsonRoute<Query extends TObject, Reply extends TSchema, Body extends TSchema = TUnknown>(
  route: RouteDescription<Query, Body, Reply> & { handle: Handler<Query, Body, Static<Reply>> },
): Route {
  return { ...route, produces: json };
}

/** A route whose handler gives the reply's bytes itself: hashed text must not be serialized again, and some replies stream. */
export function bytesRoute<Query extends TObject, Body extends TSchema = TUnknown>(
  route: RouteDescription<Query, Body, TSchema> & {
    produces: string;
    handle: Handler<Query, Body, string | Buffer | Readable>;
  },
): Route {
  return route;
}

export const json = "application/json";
export const ndjson = "application/x-ndjson";
export const BinarySchema = Type.String({ format: "binary" });
