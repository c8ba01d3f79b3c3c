import { requirePermission } from "../access/caller.js";
import { hasCode } from "../core/errors.js";
import { FileError } from "../namespace/file-error.js";
import { type DavCall, uid } from "./dav-call.js";
import { checkServed, isClientLitter, type WritableFile, writableAt } from "./paths.js";

const writeMode = { write: true, append: true, truncate: false };

/** Throws unless the path is a file that this token may write. */
export async function checkWritable(call: DavCall): Promise<WritableFile> {
  const { session, path, grant } = call;
  const { namespace } = session;
  checkServed(path);
  // These are kept out of `err`, where they would crowd out the refusals that someone wants explained.
  if (isClientLitter(path)) throw new FileError("not_permitted", "no file can be created here");
  const file = await namespace.open(uid, path, writeMode).catch((error) => {
    if (hasCode(error, "not_found")) return namespace.refuse(uid, path, "create");
    throw error;
  });
  file.release();
  const writable = writableAt(path);
  if (!writable) return namespace.refuse(uid, path, "create");
  // The answer to an upload says whether it began with the stored bytes, which would let a token test guesses at them.
  if (writable.kind === "entries") requirePermission(grant, "journal:read");
  return writable;
}
