import { expect, test } from "vitest";
import { call, callsIn, ofType, TestRig } from "../agents/real/rig.js";

/** Any port will do, since each test has a network of its own. */
const url = "http://127.0.0.1:4318";
/** Both can be told to wait for their exporters as they exit, however busy the machine is. */
const agents = {
  claude: {
    start: `CLAUDE_CODE_ENABLE_TELEMETRY=1 CLAUDE_CODE_ENHANCED_TELEMETRY_BETA=1 OTEL_LOGS_EXPORTER=otlp OTEL_TRACES_EXPORTER=otlp \
      OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf OTEL_EXPORTER_OTLP_ENDPOINT=${url} OTEL_LOG_USER_PROMPTS=1 OTEL_LOG_TOOL_DETAILS=1 \
      CLAUDE_CODE_OTEL_SHUTDOWN_TIMEOUT_MS=60000 claude -p MAIN --allowedTools Bash`,
    shell: (command) => call("Bash", { command }),
    passed: "ok",
  },
  gemini: {
    start: `GEMINI_TELEMETRY_ENABLED=true GEMINI_TELEMETRY_TRACES_ENABLED=true GEMINI_TELEMETRY_OTLP_PROTOCOL=http \
      GEMINI_TELEMETRY_OTLP_ENDPOINT=${url} gemini --yolo -p MAIN`,
    shell: (command) => call("run_shell_command", { command }),
    passed: "none",
  },
};

test.each(Object.entries(agents))(
  "the telemetry of %s reads like any run",
  { timeout: 120_000 },
  async (name, agent) => {
    const rig = new TestRig();
    const script = { MAIN: [agent.shell("echo hi"), agent.shell("ls /nope; exit 3"), { text: "Finished." }] };
    const { code, stderr } = await rig.sh(
      script,
      `token=$(journal token create --permission create --permission append)
    journal serve --listen ${new URL(url).host} & server=$!
    trap 'kill $server; wait $server' EXIT
    until curl -sf ${url}/healthz; do sleep 0.1; done
    curl -sf -H "Authorization: Bearer $token" --json {} ${url}/v1/logs
    export OTEL_EXPORTER_OTLP_TIMEOUT=60000 OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer $token"
    ${agent.start}`,
    );
    expect(code, stderr).toBe(0);
    const runs = rig
      .journal("ls", "--json")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const sessions = runs.filter((run) => run.journal_id.startsWith("otel-session-"));
    const tokens = { input: 300, output: 60, cache_read: 90, cache_write: 0 };
    expect(sessions).toMatchObject([{ overview: { agent: name, prompt: "MAIN", calls: 2, failures: 1, tokens } }]);
    const entries = rig.entries(sessions[0].journal_id);
    expect(callsIn(entries)).toEqual([`shell echo hi => ${agent.passed}`, "shell ls /nope; exit 3 => error"]);
    expect(ofType(entries, "user.message")).toHaveLength(1);
  },
);
