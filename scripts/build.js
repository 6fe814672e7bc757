import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { build } from "rolldown";

// The source is bundled because loading it file by file takes longer than most commands do.
const { version } = JSON.parse(readFileSync("package.json", "utf8"));
const common = {
  platform: "node",
  external: (id) => !id.startsWith(".") && !id.startsWith("src/") && !/^(?:\/|\w:)/.test(id),
  transform: { target: "node20", define: { WARCSMITH_VERSION: JSON.stringify(version) } },
};

/** A program of its own, as CommonJS, which starts several milliseconds sooner. */
const program = (name, input) => ({
  ...common,
  input: { [name]: input },
  output: {
    dir: "dist",
    format: "cjs",
    comments: false,
    entryFileNames: "[name].cjs",
    chunkFileNames: "chunks/[name]-[hash].cjs",
  },
});

/** Importing node:fs as an ES module loads all that it can lazily offer, streams included. */
const lightFs = {
  name: "light-fs",
  renderChunk: (code) =>
    code.replace(
      /^import (\{.*\}) from "node:fs";/m,
      (_, names) => `const ${names.replaceAll(" as ", ": ")} = process.getBuiltinModule("node:fs");`,
    ),
};

/** Loading commander as a package, with the child_process that it needs only for sub-programs, takes 10 ms. */
const builtInCommander = {
  name: "built-in-commander",
  resolveId(id, importer) {
    if (id !== "node:child_process") return null;
    return importer.includes("commander") ? "\0unused" : { id, external: true };
  },
  load: (id) => (id === "\0unused" ? "module.exports = {};" : null),
  generateBundle() {
    const bundled = [
      "commander/LICENSE",
      "htmlparser2/LICENSE",
      "entities/LICENSE",
      "preact/LICENSE",
      "@csstools/css-tokenizer/LICENSE.md",
      ...["force", "quadtree", "dispatch", "timer"].map((name) => `d3-${name}/LICENSE`),
    ];
    const source = bundled
      .map(
        (path) => `warcsmith includes ${dirname(path)}:\n\n${readFileSync(`node_modules/${path}`, "utf8")}`,
      )
      .join("\n\n");
    this.emitFile({ type: "asset", fileName: "THIRD-PARTY-LICENSES.txt", source });
  },
};

/** A script for browsers, whole. */
const client = (file) => ({
  platform: "browser",
  input: `src/frontend/${file}`,
  transform: { target: "es2022" },
  plugins: [asciiOnly],
  output: { dir: "dist/frontend", format: "iife", minify: true },
});

/** The shim runs in pages of any encoding. */
const asciiOnly = {
  name: "ascii-only",
  generateBundle(_, bundle) {
    const escape = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
    for (const chunk of Object.values(bundle)) chunk.code = chunk.code.replace(/[^\0-\x7f]/g, escape);
  },
};

rmSync("dist", { recursive: true, force: true });
await build([
  {
    ...common,
    input: {
      index: "src/entries/index.ts",
      capture: "src/entries/capture.ts",
      crawlee: "src/entries/crawlee.ts",
      archive: "src/entries/archive.ts",
      replay: "src/entries/replay.ts",
      analysis: "src/entries/analysis.ts",
    },
    plugins: [lightFs],
    output: { dir: "dist", chunkFileNames: "chunks/[name]-[hash].js" },
  },
  {
    ...program("warcsmith", "src/cli/main.ts"),
    external: (id) => id !== "commander" && id !== "node:child_process" && common.external(id),
    plugins: [builtInCommander],
  },
  program("codec-worker", "src/entries/codec-worker.ts"),
  program("task-worker", "src/entries/task-worker.ts"),
  program("executor", "src/entries/executor.ts"),
  ...["shim.ts", "banner.ts", "graph.ts", "ui.tsx"].map(client),
  {
    ...common,
    platform: "browser",
    input: { web: "src/entries/web.ts" },
    output: { dir: "dist", chunkFileNames: "chunks/[name]-[hash].js" },
  },
]);

const clientFile = (name) => readFileSync(`src/frontend/${name}`, "utf8");
const STYLES = {
  "banner.css": ["banner.css"],
  "graph.css": ["graph.css"],
  "ui.css": ["ui/layout.css", "ui/charts.css", "ui/views.css", "graph.css"],
};
for (const [name, parts] of Object.entries(STYLES))
  writeFileSync(`dist/frontend/${name}`, ["theme.css", ...parts].map(clientFile).join(""));
writeFileSync("dist/frontend/icon.svg", clientFile("icon.svg"));
