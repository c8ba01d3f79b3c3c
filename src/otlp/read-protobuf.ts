// The library's own decoders would build any number of messages, so this drives its reader, and counts.
import protobuf from "protobufjs/minimal.js";
import { JournalError } from "../core/errors.js";
import type { Json, JsonObject } from "../core/json/json.js";
import { tooLarge } from "../core/limits.js";
import {
  addField,
  bytesValue,
  checkDepth,
  doubleValue,
  type Field,
  finished,
  integerValue,
  type Message,
  type Scalar,
} from "./messages.js";

const lengthDelimited = 2;
const wireTypes: Record<Scalar, number> = {
  bool: 0,
  int32: 0,
  int64: 0,
  fixed64: 1,
  double: 1,
  string: lengthDelimited,
  id: lengthDelimited,
  bytes: lengthDelimited,
  fixed32: 5,
};

export function readProtobuf(bytes: Buffer, request: Message, maxValues: number): JsonObject {
  try {
    return new ProtobufReader(bytes, maxValues).message(request, bytes.length, 0) as JsonObject;
  } catch (error) {
    if (error instanceof JournalError) throw error;
    throw new JournalError(
      "bad_request",
      `the body is not OTLP ${request.name} in protobuf: ${(error as Error).message}`,
    );
  }
}

class ProtobufReader {
  readonly #bytes: Buffer;
  readonly #reader: protobuf.Reader;
  readonly #maxValues: number;
  #values = 0;

  constructor(bytes: Buffer, maxValues: number) {
    this.#bytes = bytes;
    this.#reader = protobuf.Reader.create(bytes);
    this.#maxValues = maxValues;
  }

  message(message: Message, end: number, depth: number): Json {
    checkDepth(depth);
    const reader = this.#reader;
    const fields: JsonObject = {};
    while (reader.pos < end) {
      this.#values++;
      if (this.#values > this.#maxValues) throw tooLarge("the request", this.#maxValues, "values");
      const tag = reader.uint32();
      const number = tag >>> 3;
      const wireType = tag & 7;
      if (number === 0) throw new Error("a field has the number 0");
      const field = message.byNumber.get(number);
      if (field) addField(fields, message, field, this.#value(field, wireType, depth));
      else reader.skipType(wireType);
    }
    if (reader.pos > end) throw new Error(`a field runs past the end of its ${message.name}`);
    return finished(message, fields);
  }

  #value({ name, type }: Field, wireType: number, depth: number): Json {
    const reader = this.#reader;
    const isMessage = typeof type !== "string";
    if (wireType !== (isMessage ? lengthDelimited : wireTypes[type]))
      throw new Error(`${name} has the wrong wire type`);
    if (type === "bool") return reader.bool();
    if (type === "int32") return reader.int32();
    if (type === "int64") return this.#int64();
    if (type === "fixed32") return reader.fixed32();
    if (type === "double") return doubleValue(reader.double());
    const length = type === "fixed64" ? 8 : reader.uint32();
    const start = reader.pos;
    const end = start + length;
    if (end > this.#bytes.length) throw new Error(`${name} is cut short`);
    if (isMessage) return this.message(type, end, depth + 1);
    reader.pos = end;
    if (type === "fixed64") return String(this.#bytes.readBigUInt64LE(start));
    if (type === "bytes") return bytesValue(this.#bytes.subarray(start, end));
    return this.#bytes.toString(type === "id" ? "hex" : "utf8", start, end);
  }

  #int64(): Json {
    const { high, low } = this.#reader.int64();
    return high === 0 ? low >>> 0 : integerValue((BigInt(high) << 32n) + BigInt(low >>> 0));
  }
}
