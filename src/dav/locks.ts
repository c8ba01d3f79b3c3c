// Finder and Windows write only to a server that has locks. An append needs none, so every lock is granted, and none
// keeps anyone out.
import { randomUUID } from "node:crypto";
import { closedError } from "../core/errors.js";
import type { DavCall } from "./dav-call.js";
import { lockSeconds } from "./lock-times.js";
import { hrefOf } from "./paths.js";
import { describe } from "./resource.js";
import { checkWritable } from "./writing.js";
import { davChild, escapeXml, readXml, xmlDeclaration, xmlType } from "./xml.js";

/** A client locks a file when it is opened, which is the one moment at which a shell can report a refusal. */
export async function lock(call: DavCall): Promise<string> {
  const { request, reply, api, journalId, session, path } = call;
  const { kind } = await checkWritable(call);
  const info = await readXml(call, "lockinfo");
  if (kind !== "ctl") {
    if ((await api.getHead(journalId)).closed) throw closedError(journalId);
    session.lockTimes.lock(path, (await describe(call, path)).modifiedMs, info === undefined);
  }
  const refreshed = info ? undefined : /<(opaquelocktoken:[\w-]{36})>/.exec(String(request.headers.if))?.[1];
  const token = refreshed ?? `opaquelocktoken:${randomUUID()}`;
  const owner = (info && davChild(info, "owner")?.textContent) ?? "";
  reply.type(xmlType).header("lock-token", `<${token}>`);
  return (
    `${xmlDeclaration}<D:prop xmlns:D="DAV:"><D:lockdiscovery><D:activelock>` +
    "<D:locktype><D:write/></D:locktype><D:lockscope><D:exclusive/></D:lockscope><D:depth>0</D:depth>" +
    `<D:owner>${escapeXml(owner)}</D:owner><D:timeout>Second-${lockSeconds}</D:timeout>` +
    `<D:locktoken><D:href>${token}</D:href></D:locktoken>` +
    `<D:lockroot><D:href>${escapeXml(hrefOf(path, false))}</D:href></D:lockroot>` +
    "</D:activelock></D:lockdiscovery></D:prop>\n"
  );
}

export async function unlock({ session, path, reply }: DavCall): Promise<string> {
  session.lockTimes.unlock(path);
  reply.code(204);
  return "";
}
