import type { Duplex } from "node:stream";
import swagger from "@fastify/swagger";
import * as Type from "@sinclair/typebox";
import { Ajv } from "ajv";
import { type FastifyBaseLogger, type FastifyInstance, fastify, LogController } from "fastify";
import { JournalError } from "../core/errors.js";
import { ErrorReplySchema } from "../core/schemas/error.js";
import type { Vitals } from "../core/vitals.js";
import { artifactRoutes } from "./artifact-routes.js";
import { BodyBudget } from "./body-budget.js";
import { entryRoutes } from "./entry-routes.js";
import { replyWithError } from "./error-reply.js";
import { evidenceRoutes } from "./evidence-routes.js";
import { journalRoutes } from "./journal-routes.js";
import { rememberingScrapers } from "./known-scrapers.js";
import { metricsRoute } from "./metrics.js";
import { otlpRoutes } from "./otlp-routes.js";
import { type RouteContext, registerRoute } from "./register-route.js";
import type { Route } from "./route.js";
import { searchRoutes } from "./search-routes.js";

/** A connection on which nothing moves for this long is dropped. It exceeds the store's deadline. */
const idleTimeoutMs = 60_000;
const shutdownGraceMs = 5000;
/** A search can name 8 KiB subjects, percent-encoded. */
const maxHeaderBytes = 128 * 1024;

export interface HttpServerOptions {
  authenticate: RouteContext["authenticate"];
  checkHealth?: () => Promise<void>;
  log: FastifyBaseLogger;
  /** The store's part of `/metrics`. */
  vitals?: Vitals | undefined;
  /** If given, a request whose Host is none of these names is refused, whatever its port. */
  hostNames?: readonly string[] | undefined;
  /** Adds routes that are no part of the API, and so are left out of `/openapi.json`. */
  addPages?: ((scope: FastifyInstance, context: RouteContext) => void) | undefined;
}

export interface HttpServer {
  /** Resolves to the server's URL. */
  listen(host: string, port: number): Promise<string>;
  /** Serves a connection that is not a socket. */
  serveConnection(stream: Duplex): void;
  /** Answers the requests in progress, and ends those that only wait. */
  close(): Promise<void>;
}

export async function createHttpServer(options: HttpServerOptions): Promise<HttpServer> {
  const { authenticate, checkHealth, log, hostNames, addPages } = options;
  const app = fastify({
    loggerInstance: log,
    childLoggerFactory: (logger) => logger,
    // A URL can hold what someone searched for.
    logController: new LogController({ disableRequestLogging: true }),
    http: { maxHeaderSize: maxHeaderBytes },
    connectionTimeout: idleTimeoutMs,
    exposeHeadRoutes: false,
    return503OnClosing: false,
    routerOptions: { maxParamLength: 400 },
    frameworkErrors: (error, request, reply) => void replyWithError(error, request, reply),
  });
  const context: RouteContext = { authenticate, running: new Set(), bodies: new BodyBudget() };

  // Query strings are all text, and Ajv turns them into their types. Each route checks its own body when it parses it.
  const ajv = new Ajv({ coerceTypes: "array" });
  app.setValidatorCompiler(({ schema, httpPart }) => (httpPart === "body" ? () => true : ajv.compile(schema)));
  // JSON.parse would round numbers, so bodies arrive as bytes.
  app.removeAllContentTypeParsers();
  // A serializer compiled from a schema would drop members silently, and takes long to build.
  app.setSerializerCompiler(() => (value) => JSON.stringify(value));
  app.setErrorHandler(replyWithError);
  app.setNotFoundHandler((request, reply) =>
    replyWithError(new JournalError("not_found", "there is no such route; /openapi.json lists them"), request, reply),
  );
  if (hostNames) {
    // A web page can point a name of its own at this address, and would then count as the same origin.
    app.addHook("onRequest", async (request) => {
      if (hostNames.includes(request.hostname.toLowerCase())) return;
      throw new JournalError("forbidden", `this server answers only as ${hostNames.join(" or ")}`);
    });
  }
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "journalfs", version: "1" },
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    },
  });

  const routes = [
    ...journalRoutes,
    ...entryRoutes,
    ...searchRoutes,
    ...artifactRoutes,
    ...evidenceRoutes,
    ...otlpRoutes,
  ];
  const scrapeContext = { ...context, authenticate: rememberingScrapers(authenticate) };
  registerRoute(app, metricsRoute(app, options.vitals), scrapeContext);
  const streamsBody = (route: Route): boolean => route.rawBody !== undefined;
  // A parser of bodies belongs to a scope, so the routes that read their own have a scope apart.
  await app.register(async (scope) => {
    scope.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
    for (const route of routes) if (!streamsBody(route)) registerRoute(scope, route, context);
  });
  await app.register(async (scope) => {
    scope.addContentTypeParser("*", (_request, _body, done) => done(null));
    for (const route of routes) if (streamsBody(route)) registerRoute(scope, route, context);
  });
  await app.register(async (scope) => {
    scope.addHook("onRoute", (route) => {
      route.schema = { ...route.schema, hide: true };
    });
    addPages?.(scope, context);
  });
  const documentSchema = {
    summary: "This document",
    response: { 200: Type.Object({}, { additionalProperties: true }) },
  };
  app.get("/openapi.json", { schema: documentSchema }, async () => app.swagger());
  const healthReplies = { 200: Type.Object({ ok: Type.Literal(true) }), default: ErrorReplySchema };
  app.get("/healthz", { schema: { summary: "Whether the store takes writes", response: healthReplies } }, async () => {
    await checkHealth?.();
    return { ok: true };
  });
  await app.ready();

  return {
    listen: (host, port) => app.listen({ host, port, listenTextResolver: (url) => `accepting connections at ${url}` }),
    serveConnection: (stream) => void app.server.emit("connection", stream),
    async close() {
      for (const call of context.running) call.abort(new JournalError("unavailable", "the server is stopping"));
      const sweep = setInterval(() => app.server.closeIdleConnections(), 20);
      const lastResort = setTimeout(() => app.server.closeAllConnections(), shutdownGraceMs);
      await app.close();
      clearInterval(sweep);
      clearTimeout(lastResort);
    },
  };
}
