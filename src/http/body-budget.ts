import type { FastifyReply, FastifyRequest } from "fastify";
import { Budget } from "../core/budget.js";
import { JournalError } from "../core/errors.js";

const MiB = 1024 * 1024;
const uncountedBytes = 64 * 1024;

/** Bounds what the bodies that are being read or handled may come to. One token cannot take it all. */
export class BodyBudget {
  readonly #budget = new Budget({
    total: 192 * MiB,
    share: 128 * MiB,
    partyOf: (token) => token,
    refuse: () => new JournalError("rate_limited", "the server holds too many large requests; try again"),
  });
  readonly #charged = new WeakSet<FastifyRequest>();

  /** Charges the body's size to its token until the reply ends. */
  reserve(request: FastifyRequest, reply: FastifyReply, token: string): void {
    const { bodyLimit } = request.routeOptions;
    const { "transfer-encoding": isChunked, "content-length": length = 0 } = request.headers;
    const bytes = isChunked ? bodyLimit : Math.min(Number(length), bodyLimit);
    this.charge(request, reply, token, bytes);
  }

  /** The same for a body whose size shows only as it is unpacked. Each call replaces the last one's charge. */
  charge(request: FastifyRequest, reply: FastifyReply, token: string, bytes: number): void {
    if (bytes <= uncountedBytes || reply.raw.destroyed) return;
    this.#budget.hold(request, token, bytes);
    if (this.#charged.has(request)) return;
    this.#charged.add(request);
    reply.raw.once("close", () => this.#budget.hold(request, token, 0));
  }
}
