import * as Type from "@sinclair/typebox";
import { followLines } from "../client/follow-lines.js";
import type { JournalApi } from "../core/api.js";
import { sources } from "../core/entry/source.js";
import { JournalError } from "../core/errors.js";
import { ClosedObject, OneOf, WholeNumber } from "../core/schemas/basics.js";
import { AppendResultSchema, EntrySchema } from "../core/schemas/entry.js";
import { pageSize } from "../core/search/search-filter.js";
import { maxEntriesBodyBytes, readEntries } from "./entries-body.js";
import { readLogLines } from "./log-body.js";
import { bytesRoute, json, jsonRoute, ndjson, type Route } from "./route.js";
import { ranged, streamed } from "./streaming.js";

/** More than a mount asks for at once, so that its range takes one read of the store. */
const rangePieceBytes = 2 * 1024 * 1024;

const NewEntrySchema = Type.Object(
  { type: Type.String() },
  { description: "An entry to append. Members that are not the envelope's move into its summary." },
);

export const entryRoutes: Route[] = [
  jsonRoute({
    method: "POST",
    url: "/v1/journals/:id/entries",
    summary: "Append entries, all or none",
    query: ClosedObject({
      source: Type.Optional(OneOf(sources, "The source of entries that name none")),
      ingest: Type.Optional(OneOf(["log"], "With log, each line of the body becomes an entry, whatever it holds")),
    }),
    headers: Type.Object({ "idempotency-key": Type.String() }),
    rawBody: {
      mediaTypes: {
        [json]: Type.Union([Type.Array(NewEntrySchema), NewEntrySchema]),
        [ndjson]: NewEntrySchema,
        "text/plain": Type.String(),
      },
    },
    maxBodyBytes: maxEntriesBodyBytes,
    returns: "The range of seq that the entries got",
    reply: AppendResultSchema,
    async handle(call) {
      const { api, journalId, query, request } = call;
      const entries = await (query.ingest ? readLogLines(call) : readEntries(call));
      const idempotencyKey = request.headers["idempotency-key"] as string;
      return api.append(journalId, { entries, idempotencyKey, source: query.source });
    },
  }),
  bytesRoute({
    method: "GET",
    url: "/v1/journals/:id/entries",
    summary: "Read entries by seq, follow them, or read a Range of their bytes",
    query: Type.Partial(
      ClosedObject({
        after_seq: WholeNumber("Start after this seq"),
        after: WholeNumber("The same as after_seq"),
        limit: WholeNumber("At most this many: by default 100, and no more than 1000 unless following", 1),
        follow: Type.Boolean({
          description: "Go on sending entries as they are committed, until the journal is closed",
        }),
        fill: Type.Boolean({
          description: "With false, a page of large entries may end before its limit, at about 4 MiB",
        }),
      }),
    ),
    produces: ndjson,
    servesRanges: true,
    returns: "The stored lines",
    reply: EntrySchema,
    async handle(call) {
      const { api, journalId, query } = call;
      if (call.request.headers.range !== undefined) {
        if (Object.keys(query).length > 0)
          throw new JournalError("bad_request", "a Range of bytes takes no query parameters");
        const { size_bytes: size } = await api.getHead(journalId);
        return ranged(call, size, (offset, length) => byteRange(api, journalId, offset, length));
      }
      const afterSeq = query.after_seq ?? query.after ?? 0;
      const limit = query.follow ? query.limit : pageSize(query.limit);
      const page = await api.readEntries(journalId, { afterSeq, limit: pageSize(limit) });
      const mayEndShort = !query.follow && (page.count === 0 || query.fill === false);
      if (page.count === limit || mayEndShort) return page.lines;
      const rest = {
        afterSeq: afterSeq + page.count,
        limit: limit && limit - page.count,
        follow: query.follow,
        signal: call.lifetime(),
      };
      return streamed(call, startingWith(page.lines, followLines(api, journalId, rest)));
    },
  }),
];

async function* byteRange(api: JournalApi, journalId: string, offset: number, length: number): AsyncGenerator<Buffer> {
  for (let done = 0; done < length; done += rangePieceBytes) {
    yield await api.readBytes(journalId, offset + done, Math.min(rangePieceBytes, length - done));
  }
}

async function* startingWith(first: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield first;
  yield* rest;
}
