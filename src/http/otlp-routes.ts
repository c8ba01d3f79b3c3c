// OTLP/HTTP. All that reads its messages is loaded with the first request.
import * as Type from "@sinclair/typebox";
import type { FastifyReply, FastifyRequest } from "fastify";
import { requirePermission } from "../access/caller.js";
import { JournalError } from "../core/errors.js";
import { sha256 } from "../core/hashing.js";
import { concatInSlices } from "../core/pacer.js";
import type { Encoding, Signal } from "../otlp/messages.js";
import { isPassing } from "../otlp/passing-failures.js";
import { askForRetry, beginErrorReply } from "./error-reply.js";
import { bodyTooLarge } from "./request-body.js";
import { BinarySchema, bytesRoute, type Call, json, type Route } from "./route.js";

/** What OpenTelemetry's own collector takes. */
const maxBodyBytes = 20 * 1024 * 1024;
const mediaTypes: Record<Encoding, string> = { json, protobuf: "application/x-protobuf" };

export const otlpRoutes: Route[] = [
  otlpRoute("traces", "spans", "rejectedSpans"),
  otlpRoute("logs", "log records", "rejectedLogRecords"),
];

function otlpRoute(signal: Signal, records: string, countName: string): Route {
  const partialSuccess = Type.Object({ [countName]: Type.String(), errorMessage: Type.String() });
  return bytesRoute({
    method: "POST",
    url: `/v1/${signal}`,
    summary: `Store OpenTelemetry ${records}. Replies are OTLP's, and a failure is a google.rpc.Status.`,
    rawBody: { mediaTypes: { [mediaTypes.protobuf]: BinarySchema, [json]: Type.Object({}) } },
    maxBodyBytes,
    produces: json,
    returns: `How many ${records} were refused, if any were`,
    reply: Type.Object({ partialSuccess: Type.Optional(partialSuccess) }),
    replyWithError: replyWithStatus,
    async handle(call) {
      const { api, grant, request, reply } = call;
      requirePermission(grant, "journal:append");
      const encoding = encodingOf(request);
      if (!encoding)
        throw new JournalError("bad_request", `the Content-Type must be ${mediaTypes.protobuf} or ${json}`);
      const body = await readBody(call);
      const [{ receive }, { successBody }] = await Promise.all([
        import("../otlp/receive.js"),
        import("../otlp/replies.js"),
      ]);
      const sender = { api, grant, id: sha256(request.headers.authorization ?? "") };
      const rejection = await receive(sender, signal, encoding, body);
      reply.type(mediaTypes[encoding]);
      return successBody(signal, encoding, rejection);
    },
  });
}

function encodingOf({ headers }: FastifyRequest): Encoding | undefined {
  const mediaType = headers["content-type"]?.split(";")[0]?.trim().toLowerCase();
  if (mediaType === json) return "json";
  return mediaType === mediaTypes.protobuf ? "protobuf" : undefined;
}

async function readBody({ request, bodyChunks }: Call): Promise<Buffer> {
  if (Number(request.headers["content-length"]) > maxBodyBytes) throw bodyTooLarge(maxBodyBytes);
  const chunks: Buffer[] = [];
  for await (const chunk of bodyChunks()) chunks.push(chunk);
  return concatInSlices(chunks);
}

async function replyWithStatus(thrown: Error, request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
  const { failureBody } = await import("../otlp/replies.js");
  const { error } = beginErrorReply(thrown, request, reply);
  const encoding = encodingOf(request);
  if (reply.statusCode === 400 && !encoding) reply.code(415);
  if (isPassing(error)) {
    // An exporter drops its batch after any status but 429, 502, 503 and 504.
    if (reply.statusCode !== 429) reply.code(503);
    askForRetry(reply, error);
  }
  const replyEncoding = encoding ?? "json";
  return reply.type(mediaTypes[replyEncoding]).send(failureBody(replyEncoding, reply.statusCode, error.message));
}
