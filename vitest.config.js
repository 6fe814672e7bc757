import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  define: { WARCSMITH_VERSION: '"test"' },
  test: {
    include: ["test/**/*.test.js"],
    setupFiles: ["test/support/setup.js"],
    // By default, a machine with two cores would run one file at a time.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    testTimeout: 120_000,
    hookTimeout: 300_000,
    // Tests import the built package, as users do.
    server: { deps: { external: [/\/dist\//] } },
  },
});
