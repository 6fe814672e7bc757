import { readFileSync } from "node:fs";
import { defineConfig } from "rolldown";

// The source is bundled because loading it file by file takes longer than most commands do.
const { version } = JSON.parse(readFileSync("package.json", "utf8"));
const common = {
  platform: "node",
  external: (id) => !id.startsWith(".") && !id.startsWith("src/") && !/^(?:\/|\w:)/.test(id),
  transform: { target: "node20", define: { WARCSMITH_VERSION: JSON.stringify(version) } },
};

export default defineConfig([
  {
    ...common,
    input: { index: "src/index.ts", worker: "src/io/node/worker.ts" },
    output: { dir: "dist", cleanDir: true, chunkFileNames: "chunks/[name]-[hash].js" },
  },
  {
    ...common,
    // CommonJS starts several milliseconds sooner.
    input: { warcsmith: "src/cli/main.ts" },
    output: {
      dir: "dist",
      format: "cjs",
      entryFileNames: "[name].cjs",
      chunkFileNames: "chunks/[name]-[hash].cjs",
    },
  },
]);
