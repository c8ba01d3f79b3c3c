import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { objectAt, parseLoosely, textAt, timeAt } from "../event-members.js";
import { quoteWords } from "../programs.js";
import { linesFile } from "../sessions/lines-file.js";
import type { PartReader } from "../sessions/session.js";

const managedSettingsPath = "/etc/claude-code/managed-settings.json";

export interface SessionReport {
  isStart: boolean;
  /** Why the session started or ended, such as `startup`, `clear` or `resume`. */
  cause: string | undefined;
  id: string;
  path: string;
  atMs: number;
}

/** Where an organization forbids plugins from a folder, Claude Code refuses to start with one. */
export function arePluginsAllowed(): boolean {
  try {
    return parseLoosely(readFileSync(managedSettingsPath, "utf8"))?.disableSideloadFlags !== true;
  } catch {
    return true;
  }
}

/** A plugin whose hooks tell us of each session that the agent starts or leaves. It adds them without touching settings. */
export class ReportingPlugin {
  readonly folder: string;
  readonly #promptedPath: string;
  readonly #reports: PartReader;

  constructor(scratchDir: string) {
    this.folder = join(scratchDir, "plugin");
    this.#promptedPath = join(scratchDir, "prompted");
    const reportsPath = join(scratchDir, "sessions.jsonl");
    writeFileSync(reportsPath, "");
    this.#reports = linesFile(reportsPath, "reports", "claude-hook").open();

    // An exit code of 2 would block the agent.
    const running = (command: string) => [{ hooks: [{ type: "command", command: `${command} || exit 1` }] }];
    // Only GNU's date gives milliseconds. Without them, a report counts from when it is read.
    const nowMs = "$(date +%s%3N | grep -x '[0-9]\\{13\\}' || echo null)";
    const report = running(`printf '{"at":%s,"event":%s}\\n' "${nowMs}" "$(cat)" >> ${quoteWords([reportsPath])}`);
    const notePrompt = running(`cat > /dev/null; touch ${quoteWords([this.#promptedPath])}`);
    const hooks = { SessionStart: report, SessionEnd: report, UserPromptSubmit: notePrompt };
    mkdirSync(join(this.folder, ".claude-plugin"), { recursive: true });
    mkdirSync(join(this.folder, "hooks"));
    writeFileSync(join(this.folder, ".claude-plugin/plugin.json"), JSON.stringify({ name: "journalfs" }));
    writeFileSync(join(this.folder, "hooks/hooks.json"), JSON.stringify({ hooks }));
  }

  hasSeenPrompt(): boolean {
    return existsSync(this.#promptedPath);
  }

  newReports(): SessionReport[] {
    return [...this.#reports.read(false)].flatMap(({ bytes }) => {
      const report = parseLoosely(bytes.toString()) ?? {};
      const event = objectAt(report.event);
      const id = textAt(event.session_id);
      const path = textAt(event.transcript_path);
      if (id === undefined || path === undefined || basename(path) !== `${id}.jsonl`) return [];
      const isStart = event.hook_event_name === "SessionStart";
      return [
        { isStart, cause: textAt(event.source ?? event.reason), id, path, atMs: timeAt(report.at) ?? Date.now() },
      ];
    });
  }
}
