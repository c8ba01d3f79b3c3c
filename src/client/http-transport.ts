import http from "node:http";
import { createRequire } from "node:module";
import { type Duplex, pipeline } from "node:stream";
import type { Bytes } from "../core/api.js";
import { errorCodes, hasCode, JournalError } from "../core/errors.js";
import { outcomeUnknown, retrying } from "../core/retry.js";

const defaultDeadlineMs = 30_000;
const minSilenceMs = 1000;
/** Longer than the server keeps trying its store, so that the server's own error arrives before we give up. */
const maxSilenceMs = 25_000;
/** Answers a range that begins past the end. That holds no bytes, and is no failure. */
const rangeNotSatisfiable = 416;
const contentTooLarge = 413;
/** What a proxy answers when the server behind it is busy or away. */
const tooManyRequests = 429;
const retryableStatuses = [tooManyRequests, 502, 503, 504];

/** A connection for one exchange that cannot be read and written at once. */
export interface HalfDuplex extends Duplex {
  /** Turns the connection from writing to reading. It is called once the whole request is written. */
  turn(): void;
}

export interface ClientOptions {
  /** The server's URL. */
  server: string;
  token?: string | undefined;
  /** How long a call keeps trying a server that is away or busy. The default is 30 seconds. */
  deadlineMs?: number | undefined;
  /** Gives each call one try, for a caller that does its own retrying. */
  triesOnce?: boolean | undefined;
  /** Replaces sockets. `server` then only names the other end. */
  connect?: (() => HalfDuplex) | undefined;
}

export interface Exchange {
  method: "GET" | "POST" | "PUT";
  path: string;
  query?: object;
  headers?: Record<string, string>;
  /** A stream cannot be sent twice, so its exchange gets one try. */
  body?: string | Bytes;
  /** How much longer than usual the server may take to answer. */
  patienceMs?: number;
  signal?: AbortSignal | undefined;
}

export interface Reply {
  headers: http.IncomingHttpHeaders;
  body: Buffer;
}

/**
 * Sends requests, retries them until a deadline, and turns failures into `JournalError`s. Every exchange that it is
 * given must be safe to repeat.
 */
export class HttpTransport {
  /** The server, without any credentials. */
  readonly description: string;
  readonly #options: ClientOptions;
  readonly #url: URL;
  readonly #basePath: string;
  readonly #protocol: Pick<typeof http, "request" | "Agent">;
  readonly #agent: http.Agent;

  constructor(options: ClientOptions) {
    const address = options.connect ? "http://localhost" : options.server;
    const url = URL.canParse(address) ? new URL(address) : undefined;
    if (url?.protocol !== "http:" && url?.protocol !== "https:") {
      throw new JournalError("bad_request", "the server must be a URL that starts with http:// or https://");
    }
    if (options.token && !/^[!-~]+$/.test(options.token)) {
      throw new JournalError("unauthenticated", "the token holds spaces or characters that no token has");
    }
    this.#options = options;
    this.#url = url;
    this.#basePath = url.pathname.replace(/\/+$/, "");
    this.description = options.connect ? options.server : url.origin + this.#basePath;
    // Loading TLS would add a tenth to the start of every command.
    this.#protocol = url.protocol === "https:" ? createRequire(import.meta.url)("node:https") : http;
    this.#agent = new this.#protocol.Agent({ keepAlive: true });
  }

  async json<Result>(exchange: Exchange): Promise<Result> {
    const { body } = await this.send(exchange);
    try {
      return JSON.parse(body.toString());
    } catch {
      throw new JournalError("internal", `${this.description} did not answer with JSON: is it a journalfs server?`);
    }
  }

  send(exchange: Exchange): Promise<Reply> {
    return this.retrying(exchange, async () => {
      const response = await this.open(exchange);
      return { headers: response.headers, body: await this.#readAll(response, exchange.signal) };
    });
  }

  /** The body of a reply, as it comes. */
  async *stream(exchange: Exchange): AsyncGenerator<Buffer> {
    const response = await this.retrying(exchange, () => this.open(exchange));
    // A slow consumer of ours also silences the socket, so from here the timeout counts only while we wait for a chunk.
    response.socket?.setTimeout?.(0);
    let isWaiting = true;
    const silence = setTimeout(() => {
      if (isWaiting) response.destroy(new Error("no answer"));
    }, this.#silenceMs(exchange));
    silence.unref();
    try {
      for await (const chunk of response) {
        isWaiting = false;
        yield chunk;
        isWaiting = true;
        silence.refresh();
      }
    } catch (error) {
      throw this.lost(error as Error, exchange.signal);
    } finally {
      clearTimeout(silence);
    }
  }

  async retrying<Result>(exchange: Exchange, attempt: () => Promise<Result>): Promise<Result> {
    const policy = {
      deadlineMs: isStream(exchange.body) || this.#options.triesOnce ? 0 : this.#deadlineMs,
      firstDelayMs: 10,
      maxDelayMs: 1000,
      signal: exchange.signal,
    };
    let tries = 0;
    try {
      return await retrying(policy, () => {
        tries++;
        return attempt();
      });
    } catch (error) {
      exchange.signal?.throwIfAborted();
      // The server can give these refusals before it looks for a replay, so an earlier try may have been stored.
      const isRepeatedChange = tries !== 1 && exchange.method !== "GET";
      if (isRepeatedChange && hasCode(error, "unauthenticated", "storage_full")) throw outcomeUnknown(error);
      throw error;
    }
  }

  /** One try. Resolves at the start of a successful reply. */
  async open(exchange: Exchange): Promise<http.IncomingMessage> {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = this.#request(exchange);
      const fail = (error: Error): void => reject(this.lost(error, exchange.signal));
      request.on("error", fail);
      request.once("response", (reply) => {
        resolve(reply);
        reply.once("end", () => {
          // The server answered before it had the whole body, so there is no point in sending the rest.
          if (!request.writableEnded) request.destroy();
        });
      });
      if (isStream(exchange.body)) {
        pipeline(exchange.body, request, (error) => {
          if (error) fail(error);
        });
      } else {
        request.end(exchange.body);
      }
    });
    const status = response.statusCode as number;
    if (status < 300 || status === rangeNotSatisfiable) return response;
    throw this.#refusal(response, await this.#readAll(response, exchange.signal));
  }

  /** The error to throw for a connection that failed. A TLS failure is not retryable, since it would only recur. */
  lost(cause: Error & { code?: string }, signal?: AbortSignal): Error {
    if (signal?.aborted) return signal.reason;
    if (cause instanceof JournalError) return cause;
    const isTls = /CERT|SSL|TLS|EPROTO|SIGNATURE/.test(cause.code ?? "");
    return new JournalError(
      isTls ? "internal" : "unavailable",
      `cannot reach ${this.description} (${cause.code ?? cause.message})`,
      { cause },
    );
  }

  close(): void {
    this.#agent.destroy();
  }

  get #deadlineMs(): number {
    return this.#options.deadlineMs ?? defaultDeadlineMs;
  }

  #silenceMs({ patienceMs = 0 }: Exchange): number {
    return Math.min(Math.max(this.#deadlineMs, minSilenceMs), maxSilenceMs) + patienceMs;
  }

  #request(exchange: Exchange): http.ClientRequest {
    const { method, path, query, headers, signal } = exchange;
    const { token, connect } = this.#options;
    const request = this.#protocol.request({
      hostname: this.#url.hostname.replace(/^\[|\]$/g, ""),
      port: this.#url.port,
      method,
      path: this.#basePath + path + queryString(query),
      headers: token ? { authorization: `Bearer ${token}`, ...headers } : headers,
      signal,
      ...(connect ? { createConnection: connect } : { agent: this.#agent }),
    });
    if (connect) {
      request.once("finish", () => (request.socket as unknown as HalfDuplex).turn());
    } else {
      const silenceMs = this.#silenceMs(exchange);
      request.once("socket", (socket) => socket.setTimeout(silenceMs));
      request.setTimeout(silenceMs, () => request.destroy(new Error("no answer")));
    }
    return request;
  }

  #readAll(response: http.IncomingMessage, signal: AbortSignal | undefined): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      response.on("data", (chunk) => chunks.push(chunk));
      response.once("end", () => resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)));
      response.once("error", (error) => reject(this.lost(error, signal)));
    });
  }

  #refusal({ statusCode: status = 0, headers }: http.IncomingMessage, body: Buffer): JournalError {
    // Only a limit says how long it lasts. A store that is away may be back much sooner than the header's second.
    const retryAfterMs = status === tooManyRequests ? Number(headers["retry-after"]) * 1000 || undefined : undefined;
    try {
      const { code, message, entry_index: entryIndex } = JSON.parse(body.toString()).error;
      if (errorCodes.includes(code)) return new JournalError(code, message, { entryIndex, retryAfterMs });
    } catch {
      // Not from journalfs: a proxy's page, for example.
    }
    const lastingCode = status === contentTooLarge ? "payload_too_large" : "internal";
    const code = retryableStatuses.includes(status) ? "unavailable" : lastingCode;
    return new JournalError(code, `${this.description} answered with HTTP status ${status}`);
  }
}

function isStream(body: Exchange["body"]): body is AsyncIterable<Uint8Array> {
  return typeof body === "object" && !(body instanceof Uint8Array);
}

function queryString(query: object | undefined): string {
  if (!query) return "";
  const parameters = new URLSearchParams();
  for (const [name, given] of Object.entries(query)) {
    if (given === undefined || given === null) continue;
    const values = Array.isArray(given) ? given : [given];
    for (const value of values) parameters.append(name, String(value));
  }
  return parameters.size > 0 ? `?${parameters}` : "";
}
