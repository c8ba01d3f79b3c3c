import { isReply } from "../../agents/mcp/mcp-results.js";
import { canonicalJson } from "../../core/json/canonical-json.js";
import type { JsonObject } from "../../core/json/json.js";
import { errorCodeOf } from "../../mount/mount-point.js";
import { processTree } from "../child/process-tree.js";
import { type ChildEnd, type ChildPlan, runChild } from "../child/run-child.js";
import type { Recorder } from "../output-recorder.js";
import { LineRelay } from "./mcp-lines.js";
import { McpRecorder, type Side, type Unrecorded } from "./mcp-recorder.js";
import { clientShutdown, exitCodeOf } from "./mcp-shutdown.js";

const refusal = { code: -32603, message: "journalfs could not record this message, so it was not forwarded" };

/**
 * Runs a stdio MCP server. What the client sends reaches the server only once it is recorded. `nestedId` is for a
 * gateway that records into another run's journal.
 */
export async function mcpGateway(child: ChildPlan, record: Recorder, nestedId?: string): Promise<ChildEnd> {
  const recorder = new McpRecorder(record, nestedId);
  const input: LineRelay = relayFrom("client", recorder, (line) => process.stdout.write(line));
  const output = relayFrom("server", recorder, (line) => input.insert(line));

  const shutdown = clientShutdown();
  let hasEnded = false;
  let wasOverdue = false;
  const onSpawn = (pid: number): void => {
    child.onSpawn(pid);
    void shutdown.overdue.then(() => {
      if (hasEnded) return;
      wasOverdue = true;
      if (child.tracer) void child.tracer.killTracees();
      else killTree(pid);
    });
  };
  const end = await runChild({ ...child, input, output, onSpawn });
  hasEnded = true;
  await Promise.all([input.stop(), output.stop()]);

  const wasKilled = wasOverdue && end.exitCode === exitCodeOf("SIGKILL");
  const wasShutDown = wasKilled || shutdown.explains(end.exitCode);
  const hasClientLeft = !end.hasLostOutput && (wasShutDown || (input.writableEnded && end.exitCode === 0));
  const fault = end.hasLostOutput ? "the gateway could not write to the client" : "the server exited";
  const reason = hasClientLeft ? "the client shut the server down" : fault;
  await recorder.endOpenCalls(hasClientLeft ? "cancelled" : "error", { reason, exit_code: end.exitCode });
  const killing = { type: "mcp.server.killed", summary: { reason: "it did not stop in time after SIGTERM" } };
  return { ...end, wasShutDown, observations: [...(wasKilled ? [killing] : []), ...end.observations] };
}

/** Passes on one side's lines. `answer` sends that side a line of ours. */
function relayFrom(side: Side, recorder: McpRecorder, answer: (line: Buffer) => void): LineRelay {
  const refuse = async (line: Buffer, { messages, storedCount }: Unrecorded): Promise<Buffer> => {
    const isBatch = /^\s*\[/.test(line.toString("latin1", 0, 1024));
    recorder.withdraw(messages.slice(storedCount).filter(isRequest), side);
    // A large batch can be stored in part, and the record must not show those calls as under way.
    const storedRequests = messages.slice(0, storedCount).filter(isRequest);
    await recorder.recordLine(errorsFor(storedRequests, true), side === "client" ? "server" : "client");
    // Neither side may be left to wait for ever.
    if (messages.some(isRequest)) answer(errorsFor(messages.filter(isRequest), isBatch));
    return errorsFor(messages.filter(isReply), isBatch);
  };
  return new LineRelay({
    async line(line) {
      const unrecorded = await recorder.recordLine(line, side);
      // What a server reports has happened, so its client had better know. What it asks for has not.
      const mayPass = !unrecorded || (side === "server" && !unrecorded.messages.some(isRequest));
      return mayPass ? line : refuse(line, unrecorded);
    },
    piece: async (piece) => (await recorder.recordPiece(piece, side)) || side === "server",
  });
}

function isRequest(message: JsonObject): boolean {
  return message.method !== undefined && message.id !== undefined;
}

/** An error reply under the id of each message: all in one array for a batch. */
function errorsFor(messages: readonly JsonObject[], isBatch: boolean): Buffer {
  const replies = messages.map(({ id = null }) => ({ jsonrpc: "2.0", id, error: refusal }));
  const lines = isBatch && replies.length > 0 ? [replies] : replies;
  return Buffer.from(lines.map((line) => `${canonicalJson(line)}\n`).join(""));
}

/** Killing only a launcher such as npx would leave the server behind, and with it our pipe open. */
function killTree(pid: number): void {
  // Without /proc the tree is empty.
  const pids = new Set([pid, ...processTree(pid).map((each) => each.pid)]);
  for (const each of pids) errorCodeOf(() => process.kill(each, "SIGKILL"));
}
