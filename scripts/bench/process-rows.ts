import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startMount } from "../../test/support/mount.js";
import { startServed } from "../../test/support/server-process.js";
import { type Row, secondsOf, type Workload } from "./row.js";
import { sampleLines } from "./sample-entry.js";

/**
 * A shell command, timed against a yardstick or another command. It runs on SQLite with a mount at $J, the journal
 * "demo" at $D, `api PATH` for the server, and $N for the row's size. `times COMMAND` runs a command $N times.
 */
interface Comparison extends Omit<Row, "start" | "yardstick"> {
  yardstick?: Row["yardstick"];
  /** How many sample lines the file $IN has, if not $N. */
  inputLines?: number;
  setUp?: string;
  command: string;
  baseline?: string;
  /** Added to the baseline's time for each of the $N operations. */
  allowanceMs?: number;
  /** Whose memory to report, if not the mount's. */
  viaServer?: true;
}

const startUp = { target: 1 / 2.5, entries: 20, baseline: "times node -e 0" };
const largeArtifact = {
  target: 0.5,
  entries: 1024,
  setUp: "head -c $((N << 20)) /dev/urandom > big; echo '{}' | journal append demo -t a --artifact @big; sync",
  baseline: "sha256sum big",
};
/** Appends during the transfer, and fails unless at least 100 a second got through. */
const whileAppending = (transfer: string): string => `${transfer} & job=$!; start=$(date +%s%3N); n=0
  while kill -0 $job 2> /dev/null; do echo '{"type":"a"}' >> $D/entries; n=$((n + 1)); read -rt 0.002 <> <(:) || :; done
  wait $job; ((n * 10 >= $(date +%s%3N) - start))`;
const bulkInto = (mount: string): string => `mkdir ${mount}/$RANDOM$$ && cat $IN >> $_/entries`;

const million = { yardstick: "H", target: 0.18, entries: 1_000_000, setUp: "cat $IN >> $D/entries" } as const;

function atBothSizes(name: string, work: string, script: string): Comparison {
  const on = (id: string): string => `id=${id}; step() { ${script}; }; times step`;
  const setUp = `${million.setUp}; mkdir $J/small; head -n 1000 $IN >> $J/small/entries`;
  return {
    name,
    work: `${work} at a million entries, against 1,000`,
    target: 0.5,
    entries: 100,
    inputLines: million.entries,
    setUp,
    command: on("demo"),
    baseline: on("small"),
  };
}

/** The peer echoes each request, so a trip is two recorded messages, as a tool call is. */
const roundTrips = (peer: string): string => `coproc ${peer}; exec 8<&\${COPROC[0]}- 9>&\${COPROC[1]}-
  trip() { echo '{"jsonrpc":"2.0","id":'$run',"method":"tools/call","params":{"name":"t"}}' >&9; read -r <&8; }
  times trip; exec 9>&-; wait`;

const comparisons: Comparison[] = [
  {
    name: "start-mount",
    work: "journal cat through a mount, against node -e 0",
    ...startUp,
    command: "times journal cat demo --mount $J",
  },
  {
    name: "start-store",
    work: "journal cat on SQLite, against node -e 0",
    ...startUp,
    command: "times journal cat demo",
  },
  {
    name: "redaction",
    work: "bulk append, against the same with redaction off",
    target: 0.85,
    entries: 40_000,
    setUp: "JOURNAL_REDACT=off JOURNAL_HOME=$PWD/plain journal mount --detach second",
    command: bulkInto("$J"),
    baseline: bulkInto("second"),
  },
  {
    name: "artifact-up",
    work: "MiB up through HTTP, against sha256sum",
    ...largeArtifact,
    viaServer: true,
    command: whileAppending("api /v1/journal-artifacts -X POST -T big"),
  },
  {
    name: "artifact-down",
    work: "MiB down through HTTP, against sha256sum",
    ...largeArtifact,
    viaServer: true,
    command: whileAppending("api /v1/journals/demo/entries/2/artifacts/big"),
  },
  {
    name: "artifact-mount",
    work: "MiB down through the mount, against sha256sum",
    ...largeArtifact,
    command: whileAppending("cat $D/artifacts/2/big"),
  },
  {
    name: "verify-1m",
    work: "journal verify at a million entries",
    ...million,
    command: "journal verify demo --mount $J",
  },
  {
    name: "export-1m",
    work: "journal export at a million entries",
    ...million,
    command: "journal export demo --mount $J",
  },
  {
    name: "archive-1m",
    work: "journal verify --archive at a million entries",
    ...million,
    setUp: `${million.setUp}; journal export demo > tar`,
    command: "journal verify --archive tar",
  },
  atBothSizes("seal-1m", "an append and a seal", `echo '{"type":"a"}' >> $J/$id/entries; echo seal > $J/$id/ctl`),
  atBothSizes(
    "feed-1m",
    "a feed page",
    `api /v1/journals/$id/changes -d '{"contract_version":2,"query":{"limit":256}}'`,
  ),
  atBothSizes(
    "stat-1m",
    "stat, cat head and tail -n 10",
    "stat $J/$id/entries; cat $J/$id/head; tail -n 10 $J/$id/entries",
  ),
  {
    name: "hook",
    work: "a hook by cat >>, against the same cat into a plain file plus 1 ms",
    target: 1,
    entries: 1000,
    setUp: "head -n 1 $IN > event",
    command: "times 'cat event >> $D/ingest/claude-hook'",
    baseline: "times 'cat event >> plain'",
    allowanceMs: 1,
  },
  {
    name: "ingest",
    work: "bulk ingest of hook events, against bulk append",
    target: 0.5,
    entries: 40_000,
    setUp: `jq -c '{hook_event_name: "PreToolUse", cwd: "/w", tool_name: .subjects[0][5:], tool_use_id: .correlation_id, tool_input: (.summary + {file_path: .subjects[1][5:]})}' $IN > events`,
    command: "cat events >> $D/ingest/claude-hook",
    baseline: bulkInto("$J"),
  },
  {
    name: "run",
    work: "journal run -- true, against node -e 0",
    ...startUp,
    target: 1 / 8,
    command: "times journal run -- true",
  },
  {
    name: "gateway",
    work: "MCP round trips through journal run, start-up included, against none plus 2 ms",
    target: 1,
    entries: 4000,
    command: roundTrips("journal run --mcp -- cat"),
    baseline: roundTrips("cat"),
    allowanceMs: 2,
  },
  atBothSizes("find-1m", "the first page of a find", "api '/v1/journal-entries?subject=tool:bash&journal_id='$id"),
  {
    name: "append-1m",
    work: "bulk append at a million entries, against a store that starts empty",
    target: 0.7,
    entries: 40_000,
    inputLines: million.entries,
    setUp: `${million.setUp}; head -n $N $IN > part; JOURNAL_HOME=$PWD/empty journal mount --detach second`,
    command: "cat part >> $D/entries",
    baseline: "mkdir second/$RANDOM$$ && cat part >> $_/entries",
  },
];

export const processRows: Row[] = comparisons.map((row) => ({
  yardstick: "base",
  ...row,
  start: (size) => startComparison(row, size),
}));

async function startComparison(row: Comparison, size: number): Promise<Workload> {
  const served = await startServed();
  const mount = await startMount({ home: served.home });
  const input = join(served.home, "input");
  await writeFile(input, "");
  for (let done = 0, lines = row.inputLines ?? size; done < lines; done += 50_000) {
    await writeFile(input, sampleLines(done, Math.min(50_000, lines - done)), { flag: "a", flush: true });
  }
  const prelude = `set -eo pipefail; exec > /dev/null; D=$J/demo N=${size} IN=${input}
    api() { curl -sS --fail -H 'Authorization: Bearer ${served.clientEnv.JOURNAL_TOKEN}' "${served.server.url}$1" "\${@:2}"; }
    times() { for ((run = 0; run < N; run++)); do eval "$*"; done; }`;
  const shell = async (script: string): Promise<void> => {
    const { code, stderr } = await mount.sh(`${prelude}\n${script}`, { timeoutMs: 600_000 });
    assert.equal(code, 0, `${script}\n${stderr}`);
  };
  await shell(`mkdir $D; echo '{"type":"note"}' >> $D/entries; ${row.setUp ?? ""}`);
  const { baseline } = row;
  return {
    daemonPid: row.viaServer ? served.server.pid : mount.pid,
    run: () => secondsOf(() => shell(row.command)),
    ...(baseline && {
      runBaseline: async () => (await secondsOf(() => shell(baseline))) + (size * (row.allowanceMs ?? 0)) / 1000,
    }),
    async stop() {
      await shell("[ ! -e second ] || journal unmount second");
      await mount.stop();
      await served.stop();
    },
  };
}
