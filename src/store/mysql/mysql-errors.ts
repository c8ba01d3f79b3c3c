// The numbers are from the error lists of MySQL, MariaDB and TiDB. Where two of them use one number for different
// errors (4031, 4060), no statement of ours can cause the other one.
import { JournalError } from "../../core/errors.js";
import { NoAnswer, WriteConflict } from "../database.js";

const syntaxError = 1064;
/** A null in a NOT NULL column, a duplicate key, a missing foreign key, and the overflow of `failIfNoneMatched`. */
const conflictErrors = [1048, 1062, 1452, 1690];
/** A full disk, a full table, and MySQL's full disk that it does not wait for. */
const diskFullErrors = [1021, 1114, 3675];

/** Errors that pass, so that the same transaction may succeed when it is run again. */
const busyErrors = Object.values({
  locks: [1205, 1206, 1213, 1689, 3058, 3177, 3572, 8020, 9004],
  writeConflicts: [1020, 3101, 8002, 8005, 8022, 8147, 9007],
  failedCommitsAndRollbacks: [1180, 1181, 1402, 1613, 1614, 4060],
  schemaChanges: [1412, 1615, 8028, 8113, 8245],
  connectionLimitsAndQuotas: [1040, 1129, 1203, 1226, 8252, 8254, 9008],
  scarceResources: [1037, 1041, 1135, 1297, 1461, 1637, 3015, 3985, 8176],
  killedOrTimedOut: [1028, 1317, 1927, 1969, 3024, 3169, 4031, 8253],
  expiredSnapshots: [8055, 8229, 9006],
  slowTidbNodes: [8120, 9001, 9002, 9003, 9005, 9010, 9011, 9012, 9013],
  brokenConnections: [1042, 1043, 1152, 1154, 1155, 1156, 1157, 1158, 1159, 1160, 1161, 1184],
}).flat();

/** The server takes no writes, as a former primary does after a failover. InnoDB's read-only mode can give 1015. */
const readOnlyErrors = [1015, 1036, 1207, 1290, 1792, 1836, 1874, 3989];

/** The server is out of service, and another may have taken over its address. */
const outOfServiceErrors = Object.values({
  stoppingOrOffline: [1053, 1077, 1079, 1080, 3032, 3168],
  cutOffFromItsCluster: [1047, 3100, 3781, 3782, 3796, 3797, 3798, 8027],
  lostByAProxy: [2002, 2003, 2006, 2013],
}).flat();

/** The server answered that it cannot serve us. Our other connections to it are no better. */
export class WrongServer extends JournalError {}

/**
 * Turns mysql2's error into one of ours, which a client may see. Every error that passes becomes `unavailable`, which
 * leaves open whether a commit happened, so none can be taken for proof that nothing was stored.
 */
export function translateError(error: Error & { errno?: number; code?: string; sqlState?: string }): Error {
  // Only the server's errors have a SQL state. The errno of any other is the operating system's.
  const errno = error.sqlState === undefined ? undefined : error.errno;
  // mysql2's error carries the whole statement, and the message of a syntax error quotes it. Users' data must stay out
  // of the log, so the cause is a copy without either.
  const message = errno === syntaxError ? "syntax error" : error.message;
  const cause = Object.assign(new Error(message), { code: error.code });
  if (errno === undefined) {
    if (error.code?.includes("SSL")) return new JournalError("internal", "TLS with the database failed", { cause });
    return noAnswer(cause);
  }
  if (conflictErrors.includes(errno)) return new WriteConflict(cause.message, { cause });
  if (diskFullErrors.includes(errno)) return new JournalError("storage_full", "the store's disk is full", { cause });
  if (busyErrors.includes(errno)) return new JournalError("unavailable", "the database is busy", { cause });
  if (readOnlyErrors.includes(errno)) return new WrongServer("unavailable", "the database is read-only", { cause });
  if (outOfServiceErrors.includes(errno))
    return new WrongServer("unavailable", "the database is out of service", { cause });
  return new JournalError("internal", "the store failed; the daemon's log has the cause", { cause });
}

export function noAnswer(cause: unknown): NoAnswer {
  return new NoAnswer("unavailable", "the database is not answering", { cause });
}

/** After any failure of a commit, it may or may not have happened. */
export function failedCommit(error: unknown): JournalError {
  if (error instanceof JournalError && error.retryable) return error;
  return new JournalError("unavailable", "the database did not confirm a commit", { cause: error });
}
