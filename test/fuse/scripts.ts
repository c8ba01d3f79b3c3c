import { expect } from "vitest";
import type { Mount } from "../support/mount.js";

/** Gives a function that runs a script in a new journal's folder, and returns what it printed. $W is a scratch folder. */
export function journalShell(mountOf: () => Mount) {
  let journals = 0;
  return async (script: string, id = `j${++journals}`): Promise<string> => {
    const { stdout, stderr, code } = await mountOf().sh(`W=$PWD; mkdir $J/${id} && cd $J/${id} || exit\n${script}`);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    return stdout;
  };
}

export function python(body: string): string {
  return `python3 -u - <<'PY'
import errno, fcntl, mmap, os, signal, struct, sys, time
def attempt(action, *args):
    try: action(*args); print("ok")
    except OSError as error: print(errno.errorcode[error.errno])
${body}
PY`;
}
