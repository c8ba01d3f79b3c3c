import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { OrNull } from "./basics.js";

export const WriterTermsSchema = Type.Object(
  {
    permissions: Type.Array(Type.String()),
    journals: OrNull(Type.Array(Type.String(), { description: "The journals that the token is confined to" })),
    redaction: Type.Object({
      enabled: Type.Boolean(),
      patterns: OrNull(Type.String({ description: "The operator's own RE2 patterns, one a line" })),
    }),
  },
  { title: "WriterTerms" },
);
/** What a spool must know in order to take a write as the server would. */
export type WriterTerms = Static<typeof WriterTermsSchema>;
