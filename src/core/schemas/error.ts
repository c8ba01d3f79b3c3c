import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { errorCodes } from "../errors.js";
import { OneOf, WholeNumber } from "./basics.js";

export const ErrorReplySchema = Type.Object(
  {
    contract_version: Type.Optional(WholeNumber("On the feed's routes: the version of this envelope, which is 1", 1)),
    error: Type.Object({
      code: OneOf(errorCodes),
      message: Type.String(),
      retryable: Type.Boolean(),
      request_id: Type.String(),
      entry_index: Type.Optional(WholeNumber("Which entry of an append was refused, from 0")),
    }),
  },
  { title: "ErrorReply", description: "A refusal or a failure" },
);
export type ErrorReply = Static<typeof ErrorReplySchema>;
