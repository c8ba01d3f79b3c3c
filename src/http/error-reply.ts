import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { type ErrorCode, JournalError, quote } from "../core/errors.js";
import { newId } from "../core/ids.js";
import type { ErrorReply } from "../core/schemas/error.js";
import { bodyTooLarge, UnsupportedEncoding } from "./request-body.js";

declare module "fastify" {
  interface FastifyContextConfig {
    errorContractVersion?: number | undefined;
  }
}

const statuses: Record<ErrorCode, number> = {
  bad_request: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  journal_closed: 409,
  journal_history_conflict: 409,
  gone: 410,
  payload_too_large: 413,
  validation_failed: 422,
  rate_limited: 429,
  storage_inconsistency: 500,
  internal: 500,
  unavailable: 503,
  storage_full: 507,
};

export function replyWithError(thrown: Error, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const { error, requestId } = beginErrorReply(thrown, request, reply);
  const { code, message, retryable, entryIndex } = error;
  const body: ErrorReply = {
    contract_version: request.routeOptions.config?.errorContractVersion,
    error: { code, message, retryable, request_id: requestId, entry_index: entryIndex },
  };
  return reply.type("application/json").send(body);
}

/** Logs the failure, and sets the reply's status and headers. */
export function beginErrorReply(
  thrown: Error,
  request: FastifyRequest,
  reply: FastifyReply,
): { error: JournalError; requestId: string } {
  const error = toJournalError(thrown as FastifyError, request);
  const { code, message, cause } = error;
  const requestId = newId("req");
  if (statuses[code] >= 500 && !reply.raw.destroyed) request.log.error({ request_id: requestId, err: cause }, message);
  if (error.retryable) askForRetry(reply, error);
  if (code === "unauthenticated") reply.header("www-authenticate", "Bearer");
  const isUnsupported = thrown instanceof UnsupportedEncoding;
  if (isUnsupported) reply.header("accept-encoding", "gzip");
  reply.removeHeader("content-range");
  // Closing on a client that is still sending would reset it before it reads the reply.
  reply.removeHeader("connection");
  reply.code(isUnsupported ? 415 : statuses[code]);
  return { error, requestId };
}

export function askForRetry(reply: FastifyReply, { retryAfterMs = 1000 }: JournalError): void {
  reply.header("retry-after", Math.ceil(retryAfterMs / 1000));
}

export function toJournalError(error: FastifyError, request: FastifyRequest): JournalError {
  if (error instanceof JournalError) return error;
  if (error.statusCode === 413) return bodyTooLarge(request.routeOptions.bodyLimit);
  const unknown = error.validation?.[0]?.params.additionalProperty;
  if (typeof unknown === "string") {
    return new JournalError(
      "bad_request",
      `unknown query parameter ${quote(unknown)}; /openapi.json lists those that exist`,
    );
  }
  // The router's own words for a bad path would repeat it.
  if (error.code === "FST_ERR_BAD_URL" || error.code === "FST_ERR_MAX_PARAM_LENGTH")
    return new JournalError("bad_request", "the path is malformed");
  if (error.statusCode !== undefined && error.statusCode < 500) return new JournalError("bad_request", error.message);
  return new JournalError("internal", "the server failed unexpectedly; its log says more", { cause: error });
}
