// Bundles the command into dist/bin. Node starts far sooner from a few files than from hundreds.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
// Two levels deep, like src/<folder>, so that "../../migrations" means the same in both.
const outdir = join(root, "dist/bin");
const command = join(outdir, "journal.js");
const inlined = ["canonicalize", "commander", "kysely", "ulid"];
const { dependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

const { outputFiles } = await build({
  absWorkingDir: root,
  entryPoints: { journal: "src/cli/main.ts" },
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: Object.keys(dependencies).filter((name) => !inlined.includes(name)),
  // Inlined CommonJS packages call require(), which an ES module lacks.
  banner: {
    js: 'import { createRequire as __requireFrom } from "node:module"; const require = __requireFrom(import.meta.url);',
  },
  write: false,
}).catch((error) => {
  if (!error.errors) throw error;
  process.exit(1); // esbuild has printed them
});

// A running daemon loads chunks late, so old ones stay, and the command is replaced after its chunks.
mkdirSync(outdir, { recursive: true });
for (const { path, text } of outputFiles.toSorted((a, b) => (a.path === command) - (b.path === command))) {
  const draft = `${path}.${process.pid}.tmp`;
  if (path === command) writeFileSync(draft, `#!/usr/bin/env node\n${text.replace(/^#!.*\n/, "")}`, { mode: 0o755 });
  else writeFileSync(draft, text);
  renameSync(draft, path);
}
