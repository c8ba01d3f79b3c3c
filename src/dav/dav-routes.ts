// WebDAV (RFC 4918) on the namespace of a mount.
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { JournalError } from "../core/errors.js";
import { inertHeaders } from "../http/artifact-routes.js";
import { replyWithError } from "../http/error-reply.js";
import { bearerTokenOf, type RouteContext, registerRoute } from "../http/register-route.js";
import { BinarySchema, type Call, type Route } from "../http/route.js";
import { FileError } from "../namespace/file-error.js";
import type { ForbiddenChange } from "../namespace/namespace.js";
import { type DavCall, Sessions, uid } from "./dav-call.js";
import { get } from "./get.js";
import { lock, unlock } from "./locks.js";
import { mkcol } from "./mkcol.js";
import { davRoot, isClientLitter, pathOfUrl } from "./paths.js";
import { propfind, proppatch } from "./properties.js";
import { put } from "./put.js";
import { fileType } from "./resource.js";
import { maxXmlBytes } from "./xml.js";

type Method = { handle(call: DavCall): Promise<unknown> } & Pick<Route, "rawBody" | "maxBodyBytes">;

const anyBody = { rawBody: { mediaTypes: { [fileType]: BinarySchema } } };
const smallBody = { ...anyBody, maxBodyBytes: maxXmlBytes };
const refusing = (change: ForbiddenChange): Method => ({
  handle: ({ session, path }) => session.namespace.refuse(uid, path, change),
  ...smallBody,
});

const methods: Record<string, Method> = {
  GET: { handle: get },
  HEAD: { handle: get },
  PUT: { handle: put, ...anyBody },
  PROPFIND: { handle: propfind, ...smallBody },
  PROPPATCH: { handle: proppatch, ...smallBody },
  MKCOL: { handle: mkcol, ...smallBody },
  LOCK: { handle: lock, ...smallBody },
  UNLOCK: { handle: unlock, ...smallBody },
  DELETE: refusing("remove"),
  MOVE: refusing("rename"),
  COPY: refusing("create"),
};

const urls = [davRoot, `${davRoot}/:id`, `${davRoot}/:id/*`];

/** These files share an origin with the viewer, and a browser adds a password that it knows to any site's request. */
const sameSiteHeaders = { ...inertHeaders, "cross-origin-resource-policy": "same-origin" };

export function addDavRoutes(parent: FastifyInstance, context: RouteContext): void {
  parent.register(async (scope) => {
    for (const method of Object.keys(methods)) {
      if (!scope.supportedMethods.includes(method)) scope.addHttpMethod(method, { hasBody: true });
    }
    scope.addContentTypeParser("*", (_request, _body, done) => done(null));
    scope.addHook("onRequest", refuseOtherSites);
    scope.addHook("onSend", (_request, reply, _payload, done) => {
      if (reply.statusCode === 401) reply.header("www-authenticate", 'Basic realm="journalfs"');
      done();
    });
    scope.setErrorHandler((error: Error, request, reply) => replyWithError(asHttpError(error), request, reply));
    // Windows asks the server's root first, and without a password.
    for (const url of ["/", ...urls]) scope.options(url, describeServer);

    const sessions = new Sessions();
    for (const [method, { handle, ...body }] of Object.entries(methods)) {
      const described = { method, summary: `WebDAV's ${method}`, returns: "See RFC 4918", reply: BinarySchema };
      const handleCall = (call: Call): Promise<unknown> => explaining(davCallOf(call, sessions, context), handle);
      for (const url of urls) {
        const route = { ...described, ...body, url, produces: fileType, handle: handleCall };
        registerRoute(scope, route, { ...context, tokenOf });
      }
    }
  });
}

function tokenOf(request: FastifyRequest): string | undefined {
  const basic = /^Basic +(\S+)/i.exec(request.headers.authorization ?? "")?.[1];
  if (basic === undefined) return bearerTokenOf(request);
  const credentials = Buffer.from(basic, "base64").toString();
  return credentials.slice(credentials.indexOf(":") + 1);
}

function davCallOf(call: Call, sessions: Sessions, { bodies }: RouteContext): DavCall {
  const token = tokenOf(call.request) as string;
  const path = pathOfUrl(call.request.url);
  const holdBytes = (bytes: number): void => bodies.charge(call.request, call.reply, token, bytes);
  return {
    ...call,
    journalId: path.split("/")[1] as string,
    path,
    token,
    session: sessions.of(token, call),
    holdBytes,
  };
}

/** Few clients show a reply's text, so the reason for a refused write goes to `err` as well. */
async function explaining(call: DavCall, handle: Method["handle"]): Promise<unknown> {
  try {
    return await handle(call);
  } catch (error) {
    const isWrite = ["PUT", "LOCK"].includes(call.request.method) && !isClientLitter(call.path);
    if (isWrite) call.session.namespace.recordRefusal(uid, call.path, error);
    throw error;
  }
}

async function refuseOtherSites(request: FastifyRequest, reply: FastifyReply): Promise<void> {
  reply.headers(sameSiteHeaders);
  if (!["cross-site", "same-site"].includes(String(request.headers["sec-fetch-site"]))) return;
  throw new JournalError("forbidden", "another site's page may not use WebDAV here");
}

async function describeServer(_request: FastifyRequest, reply: FastifyReply): Promise<string> {
  reply.headers({ dav: "1, 2", "ms-author-via": "DAV", allow: ["OPTIONS", ...Object.keys(methods)].join(", ") });
  return "";
}

function asHttpError(error: Error): Error {
  if (!(error instanceof FileError)) return error;
  return new JournalError(error.code === "too_many_open_files" ? "rate_limited" : "forbidden", error.message);
}
