import type { JSX } from "preact";
import type { RunReport } from "../../../runs/run-views.js";
import { counted, formatCost, formatCount } from "../../../runs/wording.js";
import { type RunPlace, runAddress } from "../address.js";
import type { RunData } from "../data/journals.js";
import { ObservedTag } from "../parts/tags.js";
import { Plain } from "../text/plain.js";
import { fullTime } from "../text/times.js";
import { LineCounts, UnaccountedTag } from "./changes-tab.js";
import { Findings, type Verification } from "./verification.js";

const maxFilesShown = 8;

interface Props {
  data: RunData;
  report: RunReport;
  verification: Verification;
  place: RunPlace;
}

export function Summary({ data, report, verification, place }: Props): JSX.Element {
  const { changes } = report;
  const changesAddress = (seq?: number): string => runAddress({ id: place.id, tab: "changes", seq });
  return (
    <>
      <Findings verification={verification} data={data} />
      {changes && changes.files.length > 0 && (
        <section>
          <h3>Changed files</h3>
          {changes.files.slice(0, maxFilesShown).map((file) => (
            <a class="file-line" href={changesAddress(file.seq)}>
              <span class="path">
                <Plain text={file.path} />
              </span>
              {changes.has_agent && !file.is_accounted && <UnaccountedTag />}
              <LineCounts added={file.added} removed={file.removed} />
            </a>
          ))}
          {changes.files.length > maxFilesShown && (
            <a class="file-line" href={changesAddress()}>
              and {counted(changes.files.length - maxFilesShown, "other")}
            </a>
          )}
        </section>
      )}
      <section>
        <h3>Facts</h3>
        <dl class="facts">
          {factsOf(report, verification).map(([name, value]) => (
            <>
              <dt>{name}</dt>
              <dd>
                <Plain text={value} />
              </dd>
            </>
          ))}
        </dl>
      </section>
      <p class="dim">
        <ObservedTag /> marks what the runner saw itself. The rest is self-reported: the record shows that it is
        unchanged, not that it is true.
      </p>
    </>
  );
}

function factsOf(report: RunReport, { headHash }: Verification): [string, string][] {
  const { overview, git, is_confined: isConfined } = report;
  const { tokens, cost } = overview;
  const tokenKinds = tokens && {
    in: tokens.input,
    out: tokens.output,
    "read from cache": tokens.cache_read,
    "written to cache": tokens.cache_write,
  };
  const tokenCounts = Object.entries(tokenKinds ?? {}).filter(([, count]) => count > 0);
  const labels = report.labels.filter(({ value }) => value !== overview.agent && value !== overview.folder);
  const facts = {
    Command: overview.command,
    Folder: overview.folder,
    Git:
      git && [git.branch, git.commit?.slice(0, 10), git.dirty && "with uncommitted changes"].filter(Boolean).join(" "),
    Started: fullTime(overview.started_at ?? report.created_at),
    Sandbox:
      isConfined === null
        ? null
        : isConfined
          ? "The store was out of its reach"
          : "None: the store was within its reach",
    Delivery: report.is_spooled ? "Spooled on the writer's machine first" : null,
    Models: overview.models.join(", "),
    Tokens: tokenCounts.map(([kind, count]) => `${formatCount(count)} ${kind}`).join(", "),
    Cost: cost && `${formatCost(cost)}, ${cost.is_estimate ? "estimated from list prices" : "the agent's own figure"}`,
    Journal: report.journal_id,
    Kind: report.kind,
    Labels: labels.map(({ key, value }) => `${key}=${value}`).join("\n"),
    Head: headHash,
  };
  return Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : []));
}
