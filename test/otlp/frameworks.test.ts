// Spans in the shapes that frameworks send.
import { expect, test } from "vitest";
import { useServer } from "../support/server.js";
import { entriesOf, nanos, newHex, pairs, send, span, storyOf, traces } from "./requests.js";

const server = useServer();
const json = JSON.stringify;
const ok = { status: { code: 1 } };
const throwing = (type) => ({ events: [{ name: "exception", attributes: pairs({ "exception.type": type }) }] });

async function journalOf(batches, resource = {}) {
  const id = newHex(4);
  for (const spans of batches)
    expect((await send(server, traces(spans, { "session.id": id, ...resource }))).status).toBe(200);
  return `otel-session-${id}`;
}

async function statusOf(attributes, more = ok) {
  const id = await journalOf([[span("t", { "gen_ai.tool.name": "look", ...attributes }, more)]]);
  return (await entriesOf(server, id)).at(-1).status;
}

test.each([
  [json({ type: "tool", data: { content: "no", status: "error" } }), "error"],
  [json({ output: { lc: 1, kwargs: { content: json({ exit_code: 1 }), tool_call_id: "a" } } }), "error"],
  ["An error occurred while running the tool. Please try again. Error: no", "error"],
  ["Tool execution was not approved.", "denied"],
  [json({ status: "failed" }), "error"],
  [json({ type: "error-text", value: "no" }), "error"],
  [json({ return_code: 2 }), "error"],
  ["{'stdout': \"it's [{\", 'exit_code': 1}", "error"],
  ['{"isError":true,"content":[{"text":"cut sh', "error"],
  ["Exit code 1\nno", "error"],
  ["Wall time: 1 seconds\nProcess exited with code 1\nOutput:\nno", "error"],
  [json({ status: "rejected" }), null],
  [json({ status_code: 503 }), null],
  [json({ error: {}, errors: [] }), "ok"],
  ["{'error': None, 'jobs': [{'status': 'failed'}]}", "ok"],
  ["The log says:\nExit code 1", "ok"],
])("a call whose span is ok and whose result is %j has the status %s", async (result, status) => {
  expect(await statusOf({ "gen_ai.tool.call.result": result })).toBe(status);
});

test.each([
  [{ error: true }, ok, "error"],
  [{ "error.message": "no" }, ok, "error"],
  [{ "error.type": "", error: false }, ok, "ok"],
  [{ "http.response.status_code": 500 }, ok, null],
  [{}, { ...ok, ...throwing("ValueError") }, null],
  [{}, throwing("asyncio.exceptions.CancelledError"), "cancelled"],
  [{ "gen_ai.tool.name": "Bash", "gen_ai.tool.call.result": "no such file" }, ok, null],
  [{ "gen_ai.tool.name": "Bash", "gen_ai.tool.call.result": json({ exitCode: 0 }) }, ok, "ok"],
])("a call with %j and %j has the status %s", async (attributes, more, status) => {
  expect(await statusOf(attributes, more)).toBe(status);
});

const chat = { "gen_ai.operation.name": "chat" };
const langChain = (name, content) => ({ lc: 1, type: "constructor", id: ["langchain", name], kwargs: { content } });
const question = { role: "user", content: "Why?" };
const answer = { role: "assistant", content: "Because" };

test.each(
  Object.entries({
    "Pydantic AI's events": {
      ...chat,
      events: json([
        { ...question, "event.name": "gen_ai.user.message" },
        { message: answer, "event.name": "gen_ai.choice" },
      ]),
    },
    "Pydantic AI's run": {
      all_messages_events: json([{ ...question, "event.name": "gen_ai.user.message" }]),
      final_result: "Because",
    },
    "LangChain's messages, as bytes": {
      "langsmith.span.kind": "llm",
      "gen_ai.prompt": Buffer.from(json({ messages: [[langChain("HumanMessage", "Why?")]] })),
      "gen_ai.completion": json({ generations: [[{ text: "Because", message: langChain("AIMessage", "Because") }]] }),
    },
    "OpenInference's parts": {
      "openinference.span.kind": "LLM",
      "llm.input_messages.0.message.role": "user",
      "llm.input_messages.0.message.contents.0.message_content.text": "Why?",
      "llm.output_messages.0.message.contents.0.message_content.text": "Because",
    },
    "OpenInference's agent": { "openinference.span.kind": "AGENT", "input.value": "Why?", "output.value": "Because" },
    "a very long history": {
      ...chat,
      "gen_ai.input.messages": `[${" ".repeat(1_000_000)}${json(question)}]`,
      "gen_ai.output.messages": json([answer]),
    },
  }),
)("the prompt and the reply are found in %s", async (_, attributes) => {
  const id = await journalOf([[span("s", attributes)]]);
  expect(await storyOf(server, id)).toEqual(["user: Why?", "agent: Because"]);
});

test.each([
  { "langsmith.span.kind": "tool", "gen_ai.prompt": json({ command: "ls" }), "gen_ai.completion": "Error: no" },
  {
    "traceloop.span.kind": "tool",
    "traceloop.entity.input": json({ inputs: { command: "ls" }, tags: [] }),
    "traceloop.entity.output": json({ output: "Error: no", kwargs: {} }),
  },
])("%j is a call", async (attributes) => {
  expect(await storyOf(server, await journalOf([[span("bash", attributes, ok)]]))).toEqual(["bash: ls => error"]);
});

test("an app that is named after an agent is not taken for it", async () => {
  const id = await journalOf([[span("t", { "gen_ai.tool.name": "look" }, ok)]], { "service.name": "claude-code-bot" });
  expect(await storyOf(server, id)).toEqual(["look:  => ok"]);
});

test.each(["one batch", "a batch for each span"])(
  "a retry and a nested span, in %s, repeat no message, and a second asking does",
  async (how) => {
    const traceId = newHex(16);
    const at = (from, to) => ({ traceId, startTimeUnixNano: nanos(from), endTimeUnixNano: nanos(to) });
    const asked = { ...chat, "gen_ai.input.messages": json([question]) };
    const answered = { ...asked, "gen_ai.output.messages": json([answer]) };
    const outer = span("chat", answered, at(10, 20));
    const spans = [
      span("chat", asked, { ...at(1, 2), status: { code: 2, message: "busy" } }),
      span("chat", answered, { ...at(11, 19), parentSpanId: outer.spanId }),
      outer,
      span("chat", answered, at(30, 40)),
    ];
    const id = await journalOf(how === "one batch" ? [spans] : spans.map((each) => [each]));
    const exchange = ["user: Why?", "agent: Because"];
    const story = await storyOf(server, id);
    expect(story.filter((line) => !line.includes("busy"))).toEqual([...exchange, ...exchange]);
  },
);

test.each([
  [{ spans: [span("s")] }, "spans"],
  [{ resourceSpans: [{ instrumentationLibrarySpans: [{ spans: [span("s")] }] }] }, "instrumentationLibrarySpans"],
  [{ resourceSpans: [{ scopeSpans: [{ logRecords: [{}] }] }] }, "logRecords"],
])("a batch whose records would all be ignored is refused (%#)", async (request, name) => {
  const { status, body } = await send(server, request);
  expect([status, body.message]).toEqual([400, expect.stringContaining(name)]);
});

test("a stream that ends in an error is one", async () => {
  const id = await journalOf([[span("ai.streamText.doStream", { "ai.response.finishReason": "error" })]]);
  expect(await entriesOf(server, id)).toMatchObject([{ type: "agent.error", status: "error" }]);
});

test("a header is redacted also where its key is repeated", async () => {
  const attributes = [...pairs({ cookie: "a" }), ...pairs({ cookie: "sid=Hush3word; b=c" })];
  const [{ summary }] = await entriesOf(server, await journalOf([[span("s", {}, { attributes })]]));
  expect(summary.attributes["2#cookie"]).toBe("[REDACTED]");
});

test("two nested spans of one call are one call, unless they disagree", async () => {
  async function storyWith(innerStatus, innerId = "call-1", innerAttributes = {}) {
    const call = (id) => ({ "gen_ai.tool.name": "look", "gen_ai.tool.call.id": id });
    const outer = span("t", call("call-1"), ok);
    const times = { startTimeUnixNano: nanos(1), endTimeUnixNano: nanos(4) };
    const inner = span(
      "t",
      { ...call(innerId), ...innerAttributes },
      {
        ...innerStatus,
        ...times,
        traceId: outer.traceId,
        parentSpanId: outer.spanId,
      },
    );
    const story = await storyOf(server, await journalOf([[inner, outer]]));
    return story.map((line) => line.split("=> ")[1]).sort();
  }
  expect(await storyWith(ok)).toEqual(["ok"]);
  expect(await storyWith({ status: { code: 2 } })).toEqual(["error", "ok"]);
  expect(await storyWith(ok, "call-2")).toEqual(["ok", "ok"]);
  expect(await storyWith(ok, "call-1", { "gen_ai.tool.call.arguments": json({ at: "this" }) })).toEqual(["ok", "ok"]);
});

test("calls that fail one after another under one id are each told", async () => {
  const traceId = newHex(16);
  const failing = (ms) => ({
    traceId,
    status: { code: 2 },
    startTimeUnixNano: nanos(ms),
    endTimeUnixNano: nanos(ms + 1),
  });
  const spans = [0, 10, 20].map((ms) =>
    span("t", { "gen_ai.tool.name": "look", "gen_ai.tool.call.id": "0" }, failing(ms)),
  );
  expect(await storyOf(server, await journalOf([spans]))).toEqual(Array(3).fill(expect.stringMatching(/error$/)));
});
