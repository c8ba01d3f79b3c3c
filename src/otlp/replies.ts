// The bodies of OTLP's replies, in the encoding of the request.
import protobuf from "protobufjs/minimal.js";
import type { Encoding, Signal } from "./messages.js";

/** The tags of the two fields that `partial_success` and `google.rpc.Status` both have: a number, then a message. */
const numberTag = (1 << 3) | 0;
const messageTag = (2 << 3) | 2;
const partialSuccessTag = (1 << 3) | 2;

/** The `google.rpc.Code` for each HTTP status. */
const rpcCodes: Record<number, number> = { 400: 3, 401: 16, 403: 7, 413: 8, 415: 3, 429: 8, 503: 14, 507: 8 };
const rpcInternal = 13;

/** Spans or log records that will never be stored, and why the first of them will not. */
export interface Rejection {
  count: number;
  message: string;
}

export function successBody(signal: Signal, encoding: Encoding, rejection: Rejection | undefined): Buffer {
  if (!rejection) return Buffer.from(encoding === "json" ? "{}" : "");
  const { count, message } = rejection;
  if (encoding === "protobuf") {
    const writer = protobuf.Writer.create().uint32(partialSuccessTag).bytes(numberAndMessage(count, message));
    return Buffer.from(writer.finish());
  }
  const countName = signal === "traces" ? "rejectedSpans" : "rejectedLogRecords";
  return Buffer.from(JSON.stringify({ partialSuccess: { [countName]: String(count), errorMessage: message } }));
}

export function failureBody(encoding: Encoding, httpStatus: number, message: string): Buffer {
  const code = rpcCodes[httpStatus] ?? rpcInternal;
  return encoding === "json" ? Buffer.from(JSON.stringify({ code, message })) : numberAndMessage(code, message);
}

function numberAndMessage(number: number, message: string): Buffer {
  const writer = protobuf.Writer.create().uint32(numberTag).uint32(number).uint32(messageTag).string(message);
  return Buffer.from(writer.finish());
}
