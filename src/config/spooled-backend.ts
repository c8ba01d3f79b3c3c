import type { Logger } from "pino";
import { readRedactionRules } from "../service/load-redactor.js";
import type { Spool } from "../spool/spool.js";
import { type Backend, type BackendOptions, limitedTo, openBeyondMount, serverAddressOf } from "./backend.js";
import { serviceSettings, spoolFile } from "./settings.js";

export interface SpoolOptions extends BackendOptions {
  spool?: boolean | undefined;
  spoolLimit?: number | undefined;
}

export interface WritingBackend extends Backend {
  spool?: Spool;
}

/** The backend of a mount or a run. With `--spool`, it is the server behind the spool. */
export async function openForWriting(
  options: SpoolOptions,
  user: "mount" | "run",
  log: Logger,
): Promise<WritingBackend> {
  const address = options.spool && (await serverAddressOf(options));
  if (!address) return openBeyondMount(options, log);
  const { Spool } = await import("../spool/spool.js");
  const spool = await Spool.open({
    ...address,
    path: spoolFile(),
    limitBytes: options.spoolLimit,
    localPatterns: (await readRedactionRules(serviceSettings(options))).patterns,
    listsJournals: user === "mount",
    report: (message) => log.warn(message),
  });
  return {
    spool,
    description: spool.description,
    apiFor: (_uid, grant) => limitedTo(spool.apiFor(grant), grant),
    tokenGrant: async () => spool.tokenGrant(),
    // Opening has checked all that can be, and the server need not answer.
    check: async () => {},
    close: () => spool.close(),
  };
}
