// Fails when an import in src runs the wrong way between folders, or when files import each other in a circle.
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { fileURLToPath } from "node:url";

const mayImport: Record<string, readonly string[]> = {
  core: [],
  access: ["core"],
  store: ["core"],
  blobs: ["core", "store"],
  archive: ["core"],
  witness: ["core", "store"],
  service: ["core", "access", "store", "blobs", "archive", "runs", "witness"],
  client: ["core"],
  agents: ["core", "client", "store"],
  namespace: ["core", "access", "client", "agents"],
  fuse: ["core", "namespace"],
  otlp: ["core", "access", "agents", "store"],
  http: ["core", "access", "client", "agents", "otlp"],
  dav: ["core", "access", "client", "agents", "namespace", "http", "store"],
  mount: ["core", "access", "namespace", "fuse", "http", "store"],
  runs: ["core", "client", "agents"],
  runner: ["core", "client", "agents", "runs", "mount", "store"],
  importer: ["core", "client", "agents", "runner", "store"],
  viewer: ["core", "archive", "http", "runs"],
  spool: ["core", "access", "client", "service", "store"],
  config: ["core", "access", "client", "service", "spool", "mount", "store"],
  "index.ts": ["core", "client"],
};
mayImport.cli = Object.keys(mayImport);

/** The one file of core that may use Node's own modules. A build for a browser replaces it. */
const platformFile = "src/core/platform.ts";

/** Any relative path in quotes, so that type imports, import(), require() and new URL() all count. */
const relativePath = /["'`](\.\.?\/[^"'`\n]*)["'`]/g;

/** The paths that a file names, from the project's root. */
function targetsOf(file: string, text: string): string[] {
  const paths = Array.from(text.matchAll(relativePath), (match) => match[1] as string);
  return paths.map((path) => posix.join(posix.dirname(file), path).replace(/\.js$/, ".ts"));
}

function wrongDirections(file: string, text: string): string[] {
  const folder = file.split("/")[1] as string;
  const allowed = mayImport[folder];
  if (!allowed) return [`${file}: ${folder} has no rule in scripts/check-imports.ts`];
  const faults: string[] = [];
  for (const target of targetsOf(file, text)) {
    const [top, targetFolder = ""] = target.split("/");
    if (top === "src" && targetFolder !== folder && !allowed.includes(targetFolder)) {
      faults.push(`${file}: ${folder} may not import ${target}`);
    } else if (top === "native" && folder !== "fuse") {
      faults.push(`${file}: only fuse may load ${target}`);
    } else if (top === "test" || top === "scripts") {
      faults.push(`${file}: src may not import ${target}`);
    }
  }
  if (folder === "core" && file !== platformFile && text.includes('"node:')) {
    faults.push(`${file}: core takes Node's modules from ${platformFile}`);
  }
  return faults;
}

/** Walks the imports depth first. A file that is met again on the way down closes a circle. */
function circles(imports: ReadonlyMap<string, readonly string[]>): string[] {
  const faults: string[] = [];
  const finished = new Set<string>();
  const visit = (file: string, trail: readonly string[]): void => {
    if (finished.has(file)) return;
    if (trail.includes(file)) {
      const circle = [...trail.slice(trail.indexOf(file)), file];
      faults.push(`a circle of imports: ${circle.join(" -> ")}`);
      return;
    }
    for (const target of imports.get(file) ?? []) visit(target, [...trail, file]);
    finished.add(file);
  };
  for (const file of imports.keys()) visit(file, []);
  return faults;
}

const root = process.argv[2] ?? fileURLToPath(new URL("..", import.meta.url));
const texts = new Map<string, string>();
for (const name of readdirSync(join(root, "src"), { recursive: true, encoding: "utf8" })) {
  if (!/\.tsx?$/.test(name)) continue;
  // An import does not say which of the two endings its file has.
  texts.set(`src/${name.replace(/x$/, "")}`, readFileSync(join(root, "src", name), "utf8"));
}
const imports = new Map([...texts].map(([file, text]) => [file, targetsOf(file, text)]));
const faults = [...[...texts].flatMap(([file, text]) => wrongDirections(file, text)), ...circles(imports)];
for (const fault of faults) console.error(fault);
console.log(`Checked the imports of ${texts.size} files: ${faults.length} faults.`);
process.exitCode = faults.length > 0 ? 1 : 0;
