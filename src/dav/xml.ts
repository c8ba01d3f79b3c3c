import { DOMParser, type Element, onWarningStopParsing } from "@xmldom/xmldom";
import { JournalError, quote } from "../core/errors.js";
import { decodeUtf8 } from "../core/json/framing.js";
import type { Call } from "../http/route.js";

/** Clients' documents are a few hundred bytes. */
export const maxXmlBytes: number = 16 * 1024;
export const davNamespace = "DAV:";
export const xmlType = "application/xml; charset=utf-8";
export const xmlDeclaration = '<?xml version="1.0" encoding="utf-8"?>\n';

/** The root of the request's document, which must be `DAV:rootName`. Undefined if the body is empty. */
export async function readXml(call: Call, rootName: string): Promise<Element | undefined> {
  const chunks: Buffer[] = [];
  for await (const chunk of call.bodyChunks()) chunks.push(chunk);
  // trim() also takes a byte order mark.
  const text = decodeUtf8(Buffer.concat(chunks), "the body").trim();
  if (text === "") return undefined;
  if (/<!DOCTYPE/i.test(text)) throw new JournalError("bad_request", "the XML may not have a DOCTYPE");
  const root = parse(text);
  if (root && isDav(root, rootName)) return root;
  throw new JournalError("bad_request", `the body must be a ${rootName} element of the namespace ${davNamespace}`);
}

function parse(text: string): Element | null {
  try {
    return new DOMParser({ onError: onWarningStopParsing }).parseFromString(text, "application/xml").documentElement;
  } catch (error) {
    throw new JournalError("bad_request", `the body is not well-formed XML: ${quote((error as Error).message)}`);
  }
}

export function isDav(element: Element, name: string): boolean {
  return element.namespaceURI === davNamespace && element.localName === name;
}

export function davChild(parent: Element, name: string): Element | undefined {
  return [...parent.children].find((child) => isDav(child, name));
}

/** An empty element with the same name. */
export function emptyCopy({ localName, namespaceURI }: Element): string {
  return `<${localName} xmlns="${escapeXml(namespaceURI ?? "")}"/>`;
}

/** Also replaces the characters that XML has no way to hold. */
export function escapeXml(text: string): string {
  return text
    .replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`)
    .replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd");
}

export const multistatusStart: string = `${xmlDeclaration}<D:multistatus xmlns:D="DAV:">\n`;
export const multistatusEnd = "</D:multistatus>\n";

/** One resource of a multistatus, with its properties by their status. */
export function responseXml(href: string, byStatus: Record<string, string[]>): string {
  const groups = Object.entries(byStatus).filter(([, properties]) => properties.length > 0);
  const propstats = groups.map(
    ([status, properties]) =>
      `<D:propstat><D:prop>${properties.join("")}</D:prop><D:status>HTTP/1.1 ${status}</D:status></D:propstat>`,
  );
  const content = propstats.join("") || "<D:status>HTTP/1.1 200 OK</D:status>";
  return `<D:response><D:href>${escapeXml(href)}</D:href>${content}</D:response>\n`;
}
