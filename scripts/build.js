// Builds dist/: the library, the command, the programs for threads and executors, and the scripts for browsers.
// The source is bundled because loading it file by file takes longer than most commands do.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "rolldown";
import {
  asciiOnly,
  commanderWithoutChildProcess,
  INLINED_PACKAGES,
  inlinedCommonJs,
  lightFs,
} from "./build/plugins.js";
import { thirdPartyLicenses } from "./build/licenses.js";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

const isPackageOrBuiltIn = (id) => !id.startsWith(".") && !id.startsWith("src/") && !/^(?:\/|\w:)/.test(id);
const isInlined = (id) => INLINED_PACKAGES.some((name) => id === name || id.startsWith(`${name}/`));

const COMMON = {
  platform: "node",
  external: isPackageOrBuiltIn,
  // The command's main file includes all that `ls` needs, even what the library loads lazily.
  checks: { ineffectiveDynamicImport: false },
  transform: { target: "node20", define: { WARCSMITH_VERSION: JSON.stringify(version) } },
};

/** Whether importing `warcsmith` loads a module, which it does if a chain of static imports leads there. */
function loadsWithMainEntry(id, graph) {
  const importers = new Set([id]);
  for (const module of importers) {
    for (const importer of graph.getModuleInfo(module)?.importers ?? []) importers.add(importer);
  }
  return importers.has(resolve("src/entries/index.ts"));
}

/** The entry points that programs import in Node. */
const library = {
  ...COMMON,
  input: Object.fromEntries(
    ["index", "capture", "crawlee", "archive", "replay", "analysis"].map((name) => [
      name,
      `src/entries/${name}.ts`,
    ]),
  ),
  external: (id) => isPackageOrBuiltIn(id) && !isInlined(id),
  plugins: [lightFs, inlinedCommonJs],
  output: {
    dir: "dist",
    chunkFileNames: "chunks/[name]-[hash].js",
    // Each file and each byte adds to start-up time. So all that `warcsmith` loads is one chunk, and documentation comments
    // are left to the type declarations.
    codeSplitting: {
      groups: [{ debugName: "core", name: (id, graph) => (loadsWithMainEntry(id, graph) ? "core" : null) }],
    },
    comments: { jsdoc: false },
    // A plain `require` call is left as it is, for the user's bundler to follow. See src/read/node/regex-engine.ts.
    polyfillRequire: false,
  },
};

const webLibrary = {
  ...COMMON,
  platform: "browser",
  input: { web: "src/entries/web.ts" },
  output: { dir: "dist", chunkFileNames: "chunks/[name]-[hash].js" },
};

/** A program that Node runs directly. It is CommonJS, which starts several milliseconds sooner than an ES module. */
const program = (name, input) => ({
  ...COMMON,
  input: { [name]: input },
  output: {
    dir: "dist",
    format: "cjs",
    comments: false,
    entryFileNames: "[name].cjs",
    chunkFileNames: "chunks/[name]-[hash].cjs",
  },
});

/** The command includes commander, because loading that as a package takes 10 ms. */
const command = {
  ...program("warcsmith", "src/cli/main.ts"),
  external: (id) => id !== "commander" && id !== "node:child_process" && isPackageOrBuiltIn(id),
  plugins: [commanderWithoutChildProcess],
};

/** A script for browsers, with all of its dependencies included. */
const browserScript = (file) => ({
  platform: "browser",
  input: `src/frontend/${file}`,
  transform: { target: "es2022" },
  plugins: [asciiOnly],
  output: { dir: "dist/frontend", format: "iife", minify: true },
});

rmSync("dist", { recursive: true, force: true });
await build([
  library,
  webLibrary,
  command,
  program("codec-worker", "src/entries/codec-worker.ts"),
  program("task-worker", "src/entries/task-worker.ts"),
  program("executor", "src/entries/executor.ts"),
  ...["shim.ts", "banner.ts", "graph.ts", "ui.tsx"].map(browserScript),
]);

const readFrontendFile = (name) => readFileSync(`src/frontend/${name}`, "utf8");
const STYLES = {
  "banner.css": ["banner.css"],
  "graph.css": ["graph.css"],
  "ui.css": ["ui/layout.css", "ui/charts.css", "ui/views.css", "graph.css"],
};
for (const [name, parts] of Object.entries(STYLES))
  writeFileSync(`dist/frontend/${name}`, ["theme.css", ...parts].map(readFrontendFile).join(""));
writeFileSync("dist/frontend/icon.svg", readFrontendFile("icon.svg"));
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", thirdPartyLicenses());
