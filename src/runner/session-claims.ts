import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { entriesOf } from "../agents/sessions/agent-files.js";
import type { Session } from "../agents/sessions/session.js";
import { sha256 } from "../core/hashing.js";
import { isStillRunning, startTicksOf } from "../mount/mount-owner.js";
import { makePrivateFileSync } from "../store/private-files.js";

const visitedSuffix = ".visited";

/**
 * One run's claim on a session. Two agents that resume one session write to one file, and nothing in it says which of
 * them wrote a line. So runs tell each other through a file each, named by the session and by their own process.
 */
export class SessionClaim {
  readonly #folder: string;
  readonly #prefix: string;
  readonly #name: string;

  constructor(runsFolder: string, session: Session) {
    this.#folder = runsFolder;
    this.#prefix = prefixOf(session);
    this.#name = `${this.#prefix}${process.pid}.${startTicksOf("self") ?? ""}`;
    makePrivateFileSync(join(runsFolder, this.#name));
    // A rival that is busy could miss all of a short run, so it is left a note.
    for (const rival of this.#rivals()) makePrivateFileSync(join(runsFolder, rival + visitedSuffix));
  }

  /** Whether another run holds the session now, or has held it since `forgetRivals`. */
  isShared(): boolean {
    return this.#rivals().length > 0 || readdirSync(this.#folder).includes(this.#name + visitedSuffix);
  }

  /** Call it before a read, and `forgetRivals` after that read if there were none: all that they wrote is then behind. */
  hasRivals(): boolean {
    return this.#rivals().length > 0;
  }

  forgetRivals(): void {
    rmSync(join(this.#folder, this.#name + visitedSuffix), { force: true });
  }

  release(): void {
    rmSync(join(this.#folder, this.#name), { force: true });
    this.forgetRivals();
  }

  #rivals(): string[] {
    const names = readdirSync(this.#folder).filter((name) => name.startsWith(this.#prefix));
    return names.filter((name) => name !== this.#name && !name.endsWith(visitedSuffix) && isLive(name));
  }
}

/** Whether a run holds the session now. */
export function isClaimed(runsFolder: string, session: Pick<Session, "agent" | "id">): boolean {
  const prefix = prefixOf(session);
  return entriesOf(runsFolder).some(({ name }) => name.startsWith(prefix) && isLive(name));
}

function prefixOf(session: Pick<Session, "agent" | "id">): string {
  return `claim.${sha256(`${session.agent} ${session.id}`).slice(-32)}.`;
}

/** Removes the claims of runs that were killed. */
export function removeDeadClaims(runsFolder: string): void {
  for (const name of readdirSync(runsFolder)) {
    if (name.startsWith("claim.") && !isLive(name)) rmSync(join(runsFolder, name), { force: true });
  }
}

function isLive(claimName: string): boolean {
  const [, , pid, startTicks] = claimName.split(".");
  return isStillRunning(Number(pid), startTicks || undefined);
}
