// Spans as the official SDK encodes and batches them, against as many hook events through a mount.
import assert from "node:assert/strict";
import { ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { checkStored, mustRun, startRig } from "./rig.js";
import { type Row, secondsOf, type Workload } from "./row.js";

/** The SDK's default. */
const spansPerBatch = 512;
const senders = 4;

export const otlpRows: Row[] = [
  {
    name: "otlp-spans",
    work: `spans over OTLP from ${senders} senders, half of them tool calls, against bulk ingest of hook events`,
    target: 0.5,
    yardstick: "base",
    entries: 40 * spansPerBatch,
    start: startReceiving,
  },
];

const inputOf = (n: number): object => ({ file_path: `/shop/src/m${n % 300}.ts`, offset: n });

function attributesOf(n: number): Record<string, string | number> {
  if (n % 2 === 0) {
    const tokens = { "gen_ai.usage.input_tokens": n, "gen_ai.usage.output_tokens": 20 };
    return { "gen_ai.operation.name": "chat", "gen_ai.request.model": "scripted", ...tokens };
  }
  return {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "Read",
    "gen_ai.tool.call.id": `call_${n}`,
    "gen_ai.tool.call.arguments": JSON.stringify(inputOf(n)),
  };
}

async function batchesOf(conversation: string, count: number): Promise<Uint8Array[]> {
  const ended = new InMemorySpanExporter();
  const resource = resourceFromAttributes({ "service.name": "shop" });
  const provider = new NodeTracerProvider({ resource, spanProcessors: [new SimpleSpanProcessor(ended)] });
  const tracer = provider.getTracer("bench");
  for (let n = 0; n < count; n++) {
    tracer.startSpan("step", { attributes: { "gen_ai.conversation.id": conversation, ...attributesOf(n) } }).end();
  }
  await provider.forceFlush();
  const spans = ended.getFinishedSpans();
  const batches: Uint8Array[] = [];
  while (spans.length > 0)
    batches.push(ProtobufTraceSerializer.serializeRequest(spans.splice(0, spansPerBatch)) as Uint8Array);
  return batches;
}

async function startReceiving(count: number): Promise<Workload> {
  const rig = await startRig("SQLite");
  const mount = await rig.mount("direct");
  const hookEvent = (n: number): string =>
    `${JSON.stringify({ hook_event_name: "PreToolUse", cwd: "/shop", tool_name: "Read", tool_use_id: `call_${n}`, tool_input: inputOf(n) })}\n`;
  const events = await rig.inputFile(Array.from({ length: count }, (_, n) => hookEvent(n)).join(""));
  await mustRun(mount, "mkdir $J/hooks");
  const headers = { "content-type": "application/x-protobuf", authorization: `Bearer ${rig.clientEnv.JOURNAL_TOKEN}` };
  async function sendAll(batches: Uint8Array[]): Promise<void> {
    while (batches.length > 0) {
      const body = Buffer.from(batches.shift() as Uint8Array);
      const response = await fetch(`${rig.served.server.url}/v1/traces`, { method: "POST", headers, body });
      assert.deepEqual([response.status, await response.text()], [200, ""]);
    }
  }
  let runs = 0;
  return {
    daemonPid: rig.served.server.pid,
    async run() {
      runs++;
      const batches = await batchesOf(`run${runs}`, count);
      const seconds = await secondsOf(() => Promise.all(Array.from({ length: senders }, () => sendAll(batches))));
      // A call has two entries, and the journal's label has one.
      await checkStored(rig, `otel-session-run${runs}`, count + Math.floor(count / 2) + 1);
      return seconds;
    },
    runBaseline: () => secondsOf(() => mustRun(mount, `cat ${events} >> $J/hooks/ingest/claude-hook`)),
    stop: () => rig.stop(),
  };
}
