import type { Readable } from "node:stream";
import type { Element } from "@xmldom/xmldom";
import { hasCode, JournalError } from "../core/errors.js";
import { Pacer } from "../core/pacer.js";
import { streamed } from "../http/streaming.js";
import { childPath, type DirectoryEntry } from "../namespace/node.js";
import { type DavCall, uid } from "./dav-call.js";
import { hrefOf, isServed } from "./paths.js";
import { describe, fileType, httpDate, type Resource } from "./resource.js";
import * as xml from "./xml.js";

const membersPerPiece = 100;
/** Each folder's time costs a read of the store, so in a long listing the later ones go without. */
const maxTimedFolders = 1000;
const maxAskedProperties = 64;
const windowsNamespace = "urn:schemas-microsoft-com:";
const exclusiveWriteLock =
  "<D:lockentry><D:lockscope><D:exclusive/></D:lockscope><D:locktype><D:write/></D:locktype></D:lockentry>";

type Member = Pick<Resource, "kind"> & Partial<Resource>;
type Question = "all" | "names" | Element[];

export async function propfind(call: DavCall): Promise<string | Buffer | Readable> {
  const { request, reply, path } = call;
  const depth = String(request.headers.depth ?? "infinity").toLowerCase();
  if (!["0", "1", "infinity"].includes(depth)) throw new JournalError("bad_request", "Depth must be 0 or 1");
  const question = questionOf(await xml.readXml(call, "propfind"));
  const resource = await describe(call, path);
  const lists = resource.kind === "directory" && depth !== "0";
  reply.type(xml.xmlType);
  if (lists && depth === "infinity") {
    reply.code(403);
    return `${xml.xmlDeclaration}<D:error xmlns:D="DAV:"><D:propfind-finite-depth/></D:error>\n`;
  }
  reply.code(207);
  const start = xml.multistatusStart + answer(call, question, path, resource);
  return lists ? streamed(call, listing(call, question, start)) : start + xml.multistatusEnd;
}

/** Setting a time succeeds and has no effect, as on a mount. Windows reports a write as failed otherwise. */
export async function proppatch(call: DavCall): Promise<string> {
  const update = await xml.readXml(call, "propertyupdate");
  if (!update) throw new JournalError("bad_request", "PROPPATCH needs a propertyupdate");
  const { kind } = await describe(call, call.path);
  const properties = [...update.children].flatMap((change) => [...(xml.davChild(change, "prop")?.children ?? [])]);
  const isIgnored = (property: Element): boolean =>
    property.namespaceURI === windowsNamespace || xml.isDav(property, "getlastmodified");
  const refused = properties.filter((property) => !isIgnored(property));
  const response = xml.responseXml(hrefOf(call.path, kind === "directory"), {
    [refused.length === 0 ? "200 OK" : "424 Failed Dependency"]: properties.filter(isIgnored).map(xml.emptyCopy),
    "403 Forbidden": refused.map(xml.emptyCopy),
  });
  call.reply.code(207).type(xml.xmlType);
  return xml.multistatusStart + response + xml.multistatusEnd;
}

function questionOf(root: Element | undefined): Question {
  if (!root || xml.davChild(root, "allprop")) return "all";
  if (xml.davChild(root, "propname")) return "names";
  const asked = xml.davChild(root, "prop")?.children;
  if (!asked) throw new JournalError("bad_request", "a propfind needs prop, allprop or propname");
  if (asked.length <= maxAskedProperties) return [...asked];
  throw new JournalError("bad_request", `a propfind may ask for ${maxAskedProperties} properties`);
}

async function* listing(call: DavCall, question: Question, start: string): AsyncGenerator<Buffer> {
  const lifetime = call.lifetime();
  const folder = await call.session.namespace.openDirectory(uid, call.path);
  lifetime.addEventListener("abort", () => folder.release());
  const pacer = new Pacer();
  let text = start;
  let position = 0;
  try {
    for (;;) {
      lifetime.throwIfAborted();
      const entries = await folder.read(position, membersPerPiece);
      if (entries.length === 0) break;
      for (const entry of entries) {
        const path = childPath(call.path, entry.name);
        if (entry.name === "." || entry.name === ".." || !isServed(path)) continue;
        const isTimed = entry.kind === "file" || position < maxTimedFolders;
        text += answer(call, question, path, isTimed ? await describeMember(call, path, entry) : entry);
        if (pacer.isDue) await pacer.pause();
      }
      position += entries.length;
      // A short listing goes out whole, so that a failure of the store can still be an error reply.
      if (position < membersPerPiece) continue;
      yield Buffer.from(text);
      text = "";
    }
    yield Buffer.from(text + xml.multistatusEnd);
  } finally {
    folder.release();
  }
}

/** A token may be allowed to see a name and nothing more of it. */
async function describeMember(call: DavCall, path: string, { kind }: DirectoryEntry): Promise<Member> {
  try {
    return await describe(call, path);
  } catch (error) {
    if (hasCode(error, "forbidden", "not_found", "gone")) return { kind };
    throw error;
  }
}

function answer({ session }: DavCall, question: Question, path: string, member: Member): string {
  const values = propertiesOf(path, { ...member, modifiedMs: session.lockTimes.of(path) ?? member.modifiedMs });
  const href = hrefOf(path, member.kind === "directory");
  const withValue = (name: string): string => `<D:${name}>${values.get(name)}</D:${name}>`;
  if (question === "all") return xml.responseXml(href, { "200 OK": [...values.keys()].map(withValue) });
  if (question === "names")
    return xml.responseXml(href, { "200 OK": [...values.keys()].map((name) => `<D:${name}/>`) });
  const isKnown = ({ namespaceURI, localName }: Element): boolean =>
    namespaceURI === xml.davNamespace && values.has(localName as string);
  return xml.responseXml(href, {
    "200 OK": question.filter(isKnown).map(({ localName }) => withValue(localName as string)),
    "404 Not Found": question.filter((property) => !isKnown(property)).map(xml.emptyCopy),
  });
}

/** There is no `getetag`: davfs2 would take the difference from its upload's tag for a rival's change. */
function propertiesOf(path: string, member: { kind: string; size?: number; modifiedMs: number | undefined }) {
  const values = new Map<string, string>();
  values.set("displayname", xml.escapeXml(path.slice(path.lastIndexOf("/") + 1)));
  values.set("resourcetype", member.kind === "directory" ? "<D:collection/>" : "");
  if (member.modifiedMs !== undefined) values.set("getlastmodified", httpDate(member.modifiedMs));
  if (member.kind === "directory") return values;
  values.set("getcontentlength", String(member.size ?? 0));
  values.set("getcontenttype", fileType);
  values.set("supportedlock", exclusiveWriteLock);
  values.set("lockdiscovery", "");
  return values;
}
