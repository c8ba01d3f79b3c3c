import { channelFileName } from "../client/mount-channel.js";
import { ArtifactsDirectory } from "./artifacts-directory.js";
import { ChannelFile } from "./channel-file.js";
import { CloneFile } from "./clone-file.js";
import { CtlFile } from "./ctl-file.js";
import { EntriesFile } from "./entries-file.js";
import { ErrFile } from "./err-file.js";
import { FollowFile } from "./follow-file.js";
import { GenesisFile } from "./genesis-file.js";
import { HeadFile } from "./head-file.js";
import { HelpFile } from "./help-file.js";
import { IndexFile } from "./index-file.js";
import { IngestDirectory } from "./ingest-directory.js";
import { NameTable } from "./name-table.js";
import { SealsFile } from "./seals-file.js";

/** Any other name in the root is a journal's. */
export const rootNames: NameTable<[]> = new NameTable([
  { name: "clone", node: CloneFile },
  { name: "index", node: IndexFile },
  { name: "err", node: ErrFile },
  { name: "help", node: HelpFile },
  { name: channelFileName, node: ChannelFile, unlisted: true },
]);

export const journalNames: NameTable<[journalId: string]> = new NameTable<[journalId: string]>([
  { name: "entries", node: EntriesFile },
  { name: "head", node: HeadFile },
  { name: "ctl", node: CtlFile },
  { name: "genesis", node: GenesisFile },
  { name: "seals", node: SealsFile },
  { name: "artifacts", node: ArtifactsDirectory },
  { name: "ingest", node: IngestDirectory },
  { name: "follow", node: FollowFile, unlisted: true },
]);
