import { GrepPageSchema, GrepQuerySchema } from "../core/schemas/grep.js";
import { RunPageSchema, RunQuerySchema } from "../core/schemas/runs.js";
import {
  JournalMatchSchema,
  JournalQuerySchema,
  MatchSchema,
  type SearchQuery,
  SearchQuerySchema,
} from "../core/schemas/search.js";
import { formatMatch, nextCursorHeader } from "../core/search/search.js";
import { pageSize } from "../core/search/search-filter.js";
import { bytesRoute, type Call, json, ndjson, type Route } from "./route.js";
import { slowJson } from "./streaming.js";

const drive9CursorHeader = "x-drive9-next-cursor";

async function handle({ api, query, reply }: Call<SearchQuery>): Promise<string> {
  const { matches, nextCursor } = await api.search({ ...query, limit: pageSize(query.limit) });
  if (nextCursor !== null) reply.header(nextCursorHeader, nextCursor).header(drive9CursorHeader, nextCursor);
  return matches.map((match) => `${formatMatch(match)}\n`).join("");
}

export const searchRoutes: Route[] = [
  bytesRoute({
    method: "GET",
    url: "/v1/journal-entries",
    summary: "Search for entries or, with only journal filters, for journals",
    query: SearchQuerySchema,
    produces: ndjson,
    returns: "A match on each line, newest first",
    reply: MatchSchema,
    handle,
  }),
  bytesRoute({
    method: "GET",
    url: "/v1/journals",
    summary: "List journals",
    query: JournalQuerySchema,
    produces: ndjson,
    returns: "A journal on each line, newest first",
    reply: JournalMatchSchema,
    handle: ({ query: { actor, ...others }, ...call }) =>
      handle({ ...call, query: { ...others, journal_actor: actor } }),
  }),
  bytesRoute({
    method: "GET",
    url: "/v1/grep",
    summary: "Search the text of subjects, summaries and artifacts",
    query: GrepQuerySchema,
    produces: json,
    returns: "A page of matching lines",
    reply: GrepPageSchema,
    handle: (call) => slowJson(call, () => call.api.grep(call.query)),
  }),
  bytesRoute({
    method: "GET",
    url: "/v1/runs",
    summary: "List journals, with what their entries add up to",
    query: RunQuerySchema,
    produces: json,
    returns: "A page of runs",
    reply: RunPageSchema,
    handle: (call) => slowJson(call, () => call.api.listRuns(call.query)),
  }),
];
