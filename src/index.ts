export type { NewEntry } from "./client/entry-text.js";
export { followEntries } from "./client/follow-entries.js";
export type { ClientOptions } from "./client/http-transport.js";
export { JournalClient } from "./client/journal-client.js";
export { type Appended, JournalWriter, type WriterOptions } from "./client/journal-writer.js";
export type * from "./journal/api.js";
export { uploadAttachment } from "./journal/artifact.js";
export type { Entry } from "./journal/entry-line.js";
export { type ErrorCode, JournalError } from "./journal/errors.js";
export type { Change, FeedAudit, FeedCursor, FeedPage, FeedQuery } from "./journal/feed.js";
export { type FollowOptions, followLines } from "./journal/follow-lines.js";
export { type Json, JsonNumber } from "./journal/json.js";
export type { Retention } from "./journal/retention.js";
export type { Seal } from "./journal/seal.js";
export {
  type EntryMatch,
  type JournalMatch,
  type Match,
  type SearchPage,
  type SearchQuery,
  searchPages,
} from "./journal/search.js";
export type { Damage, VerifyOptions, VerifyResult, VerifyScope } from "./journal/verdict.js";
