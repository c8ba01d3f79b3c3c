import { posix } from "node:path";
import { hasCode, JournalError } from "../core/errors.js";
import { type DavCall, uid } from "./dav-call.js";
import { describe } from "./resource.js";

/** Clients that make a file's folder before each upload know an existing one by this status. */
const existsAlready = 405;

export async function mkcol(call: DavCall): Promise<string> {
  const { request, reply, session, path } = call;
  if (request.headers["transfer-encoding"] || Number(request.headers["content-length"]) > 0)
    throw new JournalError("bad_request", "MKCOL takes no body");
  reply.code(existsAlready);
  if (await isKnownToExist(call)) return "";
  try {
    await session.namespace.makeDirectory(uid, posix.dirname(path), posix.basename(path));
    reply.code(201);
  } catch (error) {
    if (!hasCode(error, "conflict")) throw error;
  }
  return "";
}

async function isKnownToExist(call: DavCall): Promise<boolean> {
  try {
    await describe(call, call.path);
    return true;
  } catch (error) {
    if (hasCode(error, "not_found", "forbidden")) return false;
    throw error;
  }
}
