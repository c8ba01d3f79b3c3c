// Checks the records of an upload that are too large to parse on the event loop.

import type { Grant } from "../access/caller.js";
import { takeText } from "../store/moved-bytes.js";
import { answerCalls } from "../store/threads.js";
import { checkRecord } from "./check-record.js";

export interface LargeRecordCalls {
  check(record: Uint8Array, grant: Grant): void;
}

answerCalls<LargeRecordCalls>({
  check: (record, grant) => checkRecord(takeText(record), grant),
});
