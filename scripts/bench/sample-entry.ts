/** Every line has this length, newline included, so that dd can send exactly one line a write. */
export const lineBytes: number = 208;

const tools = ["bash", "read", "edit", "grep", "write"];
const fileCount = 300;

/** Line `n` of an agent's record: each tool call is followed by its result, under one correlation id. */
export function sampleLine(n: number): string {
  const call = Math.floor(n / 2);
  // Real ids are random, which costs an index more than rising ones.
  const scattered = Math.imul(call + 1, 0x9e3779b1) >>> 0;
  const line = JSON.stringify({
    type: n % 2 ? "tool.call.completed" : "tool.call.started",
    status: n % 2 && call % 20 === 0 ? "error" : "ok",
    correlation_id: `call_${scattered.toString(16).padStart(8, "0")}`,
    subjects: [`tool:${tools[call % tools.length]}`, `file:src/m${scattered % fileCount}.ts`],
    summary: { step: n, duration_ms: scattered % 5000, note: "" },
  });
  const note = "ran the tests again after the edit and all of them passed".slice(0, lineBytes - 1 - line.length);
  return `${line.slice(0, -3)}${note}"}}\n`;
}

export function sampleLines(from: number, count: number): string {
  return Array.from({ length: count }, (_, index) => sampleLine(from + index)).join("");
}
