// What a tool's result says of its call. A tool that reports a failure has returned, so its span may well say "ok".
import { isJsonObject, type Json, type JsonObject, setMember } from "../../core/json/json.js";
import { objectAt, parseLoosely, textAt } from "../event-members.js";
import { flagIn, numberIn } from "./otel-record.js";

/** `doubtful` is for words that may be about the call, or about the order or job that it looked up. */
export type Verdict = "error" | "denied" | "doubtful" | undefined;

const maxWrappers = 4;
const maxScannedChars = 65_536;
const exitCodeNames = ["exit_code", "exitCode", "returncode", "return_code", "returnCode", "exit_status", "exitStatus"];
const exitLine = /^(?:Exit code:?|Exit status:?|Process exited with code) (-?\d+)$/im;
/** What OpenAI Agents and LangChain tell the model in place of a result. */
const refusalText = /^Tool execution was not approved/;
const failureText = /^(?:An error occurred while (?:running|parsing) |Error: |Error executing tool |Traceback \(most)/;
const failureStatus = /^(?:error|failed|failure)$/i;
const doubtfulStatus = /^(?:cancell?ed|rejected|refused|declined|aborted|interrupted|blocked|timed?[-_ ]?out)$/i;
/** A string, which may be cut short, a word or number, or a bracket or colon. */
const token = /"(?:[^"\\]|\\[\s\S]?)*"?|'(?:[^'\\]|\\[\s\S]?)*'?|[\w.-]+|[{}[\]():]/g;
const words = new Map<string, Json>([
  ["true", true],
  ["false", false],
  ["null", null],
  ["none", null],
]);

export function readResult(result: Json | undefined): { verdict: Verdict; exitCode: number | undefined } {
  const layers = layersOf(result);
  const exitCode = layers.map(exitCodeIn).find((code) => code !== undefined);
  const verdicts = layers.map(verdictOf);
  if (exitCode) verdicts.push("error");
  const verdict = (["denied", "error", "doubtful"] as const).find((each) => verdicts.includes(each));
  return { verdict, exitCode };
}

/** A result, and then what each framework's wrapper around it holds. */
function layersOf(result: Json | undefined): (JsonObject | string)[] {
  const layers: (JsonObject | string)[] = [];
  for (let given = result; given !== undefined && layers.length <= maxWrappers; ) {
    const layer = typeof given === "string" ? (parseLoosely(given) ?? outerMembers(given) ?? given) : objectAt(given);
    layers.push(layer);
    given = typeof layer === "string" ? undefined : wrappedBy(layer);
  }
  return layers;
}

function wrappedBy(object: JsonObject): Json | undefined {
  if (object.lc !== undefined) return object.kwargs;
  if (object.type === "tool" || object.tool_call_id !== undefined) return object.data ?? object.content;
  if (object.type === "json" || object.type === "text") return object.value ?? object.text;
  return Object.keys(object).every((key) => key === "output" || key === "kwargs") ? object.output : undefined;
}

/** The plain members of an object that is no JSON, since its sender cut it short or Python printed it. */
function outerMembers(text: string): JsonObject | undefined {
  if (!/^\s*\{\s*["']/.test(text)) return undefined;
  const members: JsonObject = {};
  const tokens = text.slice(0, maxScannedChars).match(token) ?? [];
  let depth = 0;
  for (const [index, each] of tokens.entries()) {
    if ("{[(".includes(each)) depth++;
    if ("}])".includes(each)) depth--;
    if (each !== ":" || depth !== 1) continue;
    const value = tokens[index + 1] ?? "";
    const isEmpty = "{[(".includes(value) && "}])".includes(tokens[index + 2] ?? "");
    setMember(members, unquoted(tokens[index - 1] ?? ""), isEmpty ? null : plainValue(value));
  }
  return members;
}

function plainValue(text: string): Json {
  const word = words.get(text.toLowerCase());
  return word === undefined ? unquoted(text) : word;
}

function unquoted(text: string): string {
  return text.replace(/^["']|["']$/g, "");
}

function exitCodeIn(layer: JsonObject | string): number | undefined {
  if (typeof layer !== "string")
    return exitCodeNames.map((name) => numberIn(layer[name])).find((code) => code !== undefined);
  // What the command itself printed may say anything.
  const hasHeader = /^(?:Chunk ID|Wall time):/.test(layer);
  const [header = ""] = layer.slice(0, maxScannedChars).split(hasHeader ? /^Output:/m : "\n", 1);
  return numberIn(exitLine.exec(header)?.[1]);
}

function verdictOf(layer: JsonObject | string): Verdict {
  if (typeof layer === "string") {
    if (refusalText.test(layer)) return "denied";
    return failureText.test(layer) ? "error" : undefined;
  }
  const status = textAt(layer.status) ?? "";
  if (layer.type === "execution-denied" || status === "denied") return "denied";
  const isFlagged = flagIn(layer.isError ?? layer.is_error) === true || flagIn(layer.success ?? layer.ok) === false;
  const isErrorPart = /^error(?:-text|-json)?$/.test(textAt(layer.type) ?? "");
  if (isFlagged || isErrorPart || namesError(layer.error) || failureStatus.test(status)) return "error";
  const httpStatus = numberIn(layer.status_code ?? layer.statusCode ?? layer.status) ?? 0;
  const hasErrors = Array.isArray(layer.errors) && layer.errors.length > 0;
  return doubtfulStatus.test(status) || httpStatus >= 400 || hasErrors ? "doubtful" : undefined;
}

/** Many results have a member for an error, and leave it empty. */
export function namesError(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.length > 0;
  if (value !== undefined && isJsonObject(value)) return Object.keys(value).length > 0;
  return Boolean(value) && flagIn(value) !== false && numberIn(value) !== 0;
}
