import { basename } from "node:path";
import { spoolFile } from "../config/settings.js";
import { mountOwner } from "../mount/mount-owner.js";
import { descriptorsOf } from "../runner/child/process-tree.js";

/** The spool that a mount's daemon has open, which may be in another home than ours. */
export function spoolOfMount(dir: string): string | undefined {
  const owner = mountOwner(dir);
  const paths = owner ? [...descriptorsOf(owner.pid).values()] : [];
  return paths.find((path) => path.endsWith(`/spool/${basename(spoolFile())}`));
}
