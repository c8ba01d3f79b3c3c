import { expect, test } from "vitest";
import { useServer } from "../support/server.js";
import { entriesOf, log, logs, newHex, overviewOf, send, span, traces } from "./requests.js";

const server = useServer();
const claude = (name: string, attributes: object) => ({ "event.name": `claude_code.${name}`, ...attributes });
const bash = (command: string) => ({ tool_name: "Bash", success: "true", tool_input: JSON.stringify({ command }) });
const codexResult = (tool_name: string, success: string, output: string) => ({
  "event.name": "codex.tool_result",
  tool_name,
  success,
  output,
});
const exited = (code: number) => `Chunk ID: 1\nProcess exited with code ${code}\nOutput:\nProcess exited with code 0`;
const gemini = (attributes: object) => ({
  "event.name": "gemini_cli.tool_call",
  function_name: "replace",
  ...attributes,
});

test.each([
  [claude("tool_result", bash("make")), "ok"],
  [claude("tool_result", bash("cat a | grep b")), null],
  [claude("tool_result", { tool_name: "Bash", success: "true" }), null],
  [claude("tool_decision", { tool_name: "Write", decision: "reject", source: "config" }), "denied"],
  [codexResult("exec_command", "true", exited(0)), "ok"],
  [codexResult("exec_command", "true", exited(3)), "error"],
  [codexResult("exec_command", "true", "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n"), null],
  [codexResult("exec_command", "false", "exec_command failed: Rejected(no)"), "denied"],
  [gemini({ success: true }), "ok"],
  [gemini({ success: false, error: "no such text" }), "error"],
  [gemini({ success: false, decision: "reject" }), "denied"],
])("the event %j is a call whose status is %s", async (attributes, status) => {
  const id = newHex(4);
  await send(server, logs([log("", { "session.id": id, ...attributes })]));
  expect((await entriesOf(server, `otel-session-${id}`)).map((entry) => entry.status)).toEqual(["started", status]);
});

test("Codex's tokens are counted from its logs alone, and what it asks a subagent is no person's prompt", async () => {
  const resource = { "service.name": "codex_exec" };
  const main = { "conversation.id": "main" };
  const counts = { input_token_count: "130", cached_token_count: "30", output_token_count: "20" };
  const events = [
    { ...main, "event.name": "codex.user_prompt", prompt: "Fix it" },
    { ...main, "event.name": "codex.sse_event", ...counts },
    { ...main, ...codexResult("spawn_agent", "true", '{"agent_id":"helper"}') },
    { "conversation.id": "helper", "event.name": "codex.user_prompt", prompt: "Help" },
  ];
  await send(server, traces([span("handle_responses", { ...main, "gen_ai.usage.input_tokens": 130 })], resource));
  await send(
    server,
    logs(
      events.map((attributes) => log("", attributes)),
      resource,
    ),
  );
  const tokens = { input: 100, cache_read: 30, output: 20 };
  expect(await overviewOf(server, "otel-session-main")).toMatchObject({ agent: "codex", prompt: "Fix it", tokens });
  expect(await entriesOf(server, "otel-session-helper")).toMatchObject([{ type: "agent.brief" }]);
});
