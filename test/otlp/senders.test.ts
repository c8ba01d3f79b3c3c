import { context, trace } from "@opentelemetry/api";
import { OTLPLogExporter as JsonLogs } from "@opentelemetry/exporter-logs-otlp-http";
import { OTLPLogExporter as ProtobufLogs } from "@opentelemetry/exporter-logs-otlp-proto";
import { OTLPTraceExporter as JsonSpans } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufSpans } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { LoggerProvider } from "@opentelemetry/sdk-logs";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { generateText, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { expect, test } from "vitest";
import { z } from "zod";
import { useServer } from "../support/server.js";
import { entriesOf, log, logs, nanos, newHex, overviewOf, send, span, storyOf, traces } from "./requests.js";

const server = useServer();
const resource = resourceFromAttributes({ "service.name": "shop" });
const ended = new InMemorySpanExporter();
const provider = new NodeTracerProvider({ resource, spanProcessors: [new SimpleSpanProcessor(ended)] });
provider.register();
const tracer = provider.getTracer("test");

async function exportWith(Exporter, signal: string, records, compression = "none") {
  const headers = { authorization: `Bearer ${server.token}` };
  const exporter = new Exporter({ url: `${server.url}/v1/${signal}`, headers, compression, timeoutMillis: 60_000 });
  expect(await new Promise((resolve) => exporter.export(records, resolve))).toEqual({ code: 0 });
  await exporter.shutdown();
}

async function takeSpans() {
  await provider.forceFlush();
  const spans = ended.getFinishedSpans();
  ended.reset();
  return spans;
}

test("the official SDK's spans are stored once, whichever encoding brings them", async () => {
  const attributes = { "gen_ai.conversation.id": "sdk", ratio: 0.5, debt: -3, none: 0, empty: "", list: ["a", "b"] };
  const root = tracer.startSpan("root", { attributes });
  const child = tracer.startSpan(
    "child",
    { links: [{ context: root.spanContext() }] },
    trace.setSpan(context.active(), root),
  );
  child.addEvent("half", { done: false }).end();
  root.end();
  const spans = await takeSpans();
  await exportWith(ProtobufSpans, "traces", spans, "gzip");
  await exportWith(JsonSpans, "traces", spans);
  const entries = await entriesOf(server, "otel-session-sdk");
  expect(entries.map(({ status }) => status)).toEqual([null, null]);
  expect(entries.find(({ summary }) => summary.name === "root").summary).toMatchObject({
    attributes,
    span_id: root.spanContext().spanId,
  });
});

test("so are its log records", async () => {
  const records = [];
  const processor = { onEmit: (record) => records.push(record), forceFlush: async () => {}, shutdown: async () => {} };
  const logger = new LoggerProvider({ resource, processors: [processor] }).getLogger("test");
  logger.emit({ body: { list: [1, "two"], bytes: Buffer.from("hi") }, attributes: { "session.id": "sdk-logs" } });
  await exportWith(JsonLogs, "logs", records, "gzip");
  await exportWith(ProtobufLogs, "logs", records);
  const bodies = (await entriesOf(server, "otel-session-sdk-logs")).map(({ summary }) => summary.body);
  expect(bodies).toEqual([{ list: [1, "two"], bytes: { bytes_as: "utf8", value: "hi" } }]);
});

test.each(["one batch", "a batch for each span"])(
  "a run of the Vercel AI SDK, in %s, reads like any other",
  async (how) => {
    const sessionId = newHex(4);
    const usage = { inputTokens: { total: 100, noCache: 70, cacheRead: 30 }, outputTokens: { total: 20 } };
    const calling = (command) => ({
      type: "tool-call",
      toolCallId: command.split(" ")[0],
      toolName: "bash",
      input: JSON.stringify({ command }),
    });
    const replies = [
      calling("git status"),
      calling("make test"),
      calling("boom"),
      { type: "text", text: "Tests fail." },
    ];
    const doGenerate = async () => {
      const content = replies.splice(0, 1);
      return { content, usage, warnings: [], finishReason: { unified: replies.length > 0 ? "tool-calls" : "stop" } };
    };
    const execute = async ({ command }) => {
      if (command === "boom") throw new Error("no such program");
      return { exitCode: command === "make test" ? 2 : 0 };
    };
    await generateText({
      model: new MockLanguageModelV3({ modelId: "scripted", doGenerate }),
      prompt: "Fix the cart",
      tools: { bash: tool({ inputSchema: z.object({ command: z.string() }), execute }) },
      stopWhen: stepCountIs(5),
      experimental_telemetry: { isEnabled: true, tracer, metadata: { sessionId } },
    });
    const spans = await takeSpans();
    for (const batch of how === "one batch" ? [spans] : spans.map((each) => [each]))
      await exportWith(ProtobufSpans, "traces", batch);

    const id = `otel-session-${sessionId}`;
    // The SDK's clock can put spans of the same millisecond in either order.
    expect((await storyOf(server, id)).sort()).toEqual([
      "agent: Tests fail.",
      "bash: boom => error",
      "bash: git status",
      "bash: make test => error",
      "user: Fix the cart",
    ]);
    const tokens = { input: 280, output: 80, cache_read: 120, cache_write: 0 };
    expect(await overviewOf(server, id)).toMatchObject({
      agent: "shop",
      prompt: "Fix the cart",
      calls: 3,
      failures: 2,
      tokens,
    });
    const start = (await entriesOf(server, id)).find((entry) => entry.correlation_id === "git");
    expect(start.subjects).toEqual(expect.arrayContaining(["tool:bash", "action:shell", "program:git status"]));
  },
);

test("calls that the Vercel AI SDK denies or cannot run are told too, once", async () => {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const calling = (toolName, command) => ({
    type: "tool-call",
    toolCallId: command,
    toolName,
    input: JSON.stringify({ command }),
  });
  const replies = [
    [calling("nosuch", "one"), calling("nosuch", "two")],
    [calling("bash", "rm x")],
    [{ type: "text", text: "Fine" }],
  ];
  const doGenerate = async () => ({
    content: replies.shift(),
    usage,
    warnings: [],
    finishReason: { unified: "tool-calls" },
  });
  const settings = {
    model: new MockLanguageModelV3({ doGenerate }),
    tools: {
      bash: tool({ inputSchema: z.object({ command: z.string() }), needsApproval: true, execute: async () => "" }),
    },
    stopWhen: stepCountIs(5),
    experimental_telemetry: { isEnabled: true, tracer, metadata: { sessionId: "unrun" } },
  };
  const prompt = { role: "user", content: "Tidy up" };
  const { content, response } = await generateText({ ...settings, messages: [prompt] });
  const { approvalId } = content.find(({ type }) => type === "tool-approval-request");
  const refusal = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: false }] };
  await generateText({ ...settings, messages: [prompt, ...response.messages, refusal] });
  await exportWith(ProtobufSpans, "traces", await takeSpans());
  expect((await storyOf(server, "otel-session-unrun")).sort()).toEqual([
    "agent: Fine",
    "bash: rm x => denied",
    "nosuch: one => error",
    "nosuch: two => error",
    "user: Tidy up",
  ]);
});

test("the GenAI conventions' spans read in the order of time, with each message and token once", async () => {
  const traceId = newHex(16);
  const at = (from, to, more = {}) => ({
    traceId,
    startTimeUnixNano: nanos(from),
    endTimeUnixNano: nanos(to),
    ...more,
  });
  const messages = (role, content) => JSON.stringify([{ role, parts: [{ type: "text", content }] }]);
  const asking = (operation, prompt, reply, tokens) => ({
    "gen_ai.conversation.id": "conventions",
    "gen_ai.operation.name": operation,
    "gen_ai.input.messages": messages("user", prompt),
    "gen_ai.output.messages": messages("assistant", reply),
    "gen_ai.usage.input_tokens": tokens,
  });
  const calling = (name, more = {}) => ({ "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, ...more });
  const helper = span("t", calling("helper"), at(20, 30, { status: { code: 1 } }));
  await send(
    server,
    traces([
      helper,
      span("chat", asking("chat", "Look it up", "Found", 1), at(21, 29, { parentSpanId: helper.spanId })),
      span("t", calling("pay", { "error.type": "permission_denied" }), at(31, 32)),
    ]),
  );
  await send(server, traces([span("chat", asking("chat", "Hello", "Done", 10), at(1, 40))]));
  await send(server, traces([span("agent", asking("invoke_agent", "Hello", "Done", 11), at(0, 50))]));
  expect(await storyOf(server, "otel-session-conventions")).toEqual([
    "user: Hello",
    "helper:  => ok",
    "task: Look it up",
    "agent: Found",
    "pay:  => denied",
    "agent: Done",
  ]);
  expect((await overviewOf(server, "otel-session-conventions")).tokens.input).toBe(11);
});

test("the older events, which repeat the history with each request, tell each message once", async () => {
  const event = (ms, eventName, body) =>
    log(body, { "session.id": "older" }, { eventName, timeUnixNano: nanos(ms), traceId: newHex(16) });
  await send(
    server,
    logs([
      event(1, "gen_ai.system.message", { content: "Be brief" }),
      event(2, "gen_ai.user.message", { content: "Hello" }),
      event(3, "gen_ai.choice", { message: { content: "Hi" } }),
      event(4, "gen_ai.user.message", { content: "Hello" }),
      event(5, "gen_ai.assistant.message", { content: "Hi" }),
      event(6, "gen_ai.user.message", { content: "Bye" }),
    ]),
  );
  expect(await storyOf(server, "otel-session-older")).toEqual(["user: Hello", "agent: Hi", "user: Bye"]);
});
