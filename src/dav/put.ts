import { JournalError } from "../core/errors.js";
import type { DavCall } from "./dav-call.js";
import { putCtl } from "./put-ctl.js";
import { putEntries } from "./put-entries.js";
import { putIngest } from "./put-ingest.js";
import { describe, httpDate } from "./resource.js";
import { checkWritable } from "./writing.js";

export async function put(call: DavCall): Promise<string> {
  const { request, reply, session, path } = call;
  const file = await checkWritable(call);
  if (request.headers["content-range"] !== undefined)
    throw new JournalError("bad_request", "a PUT must have the whole file, and no Content-Range");
  if (file.kind === "ingest") await putIngest(call, file.format);
  else if (file.kind === "entries") await putEntries(call);
  else await putCtl(call);
  session.lockTimes.unlock(path);
  // Without it davfs2 asks for the time and the tag, and then takes its own copy for the stored one.
  if (file.kind !== "ctl") reply.header("last-modified", httpDate((await describe(call, path)).modifiedMs));
  reply.code(204);
  return "";
}
