// Runs the benchmarks, and prints their results as Markdown.
// Usage: npm run bench -- [FILE.warc.gz] [--only gzip,cdx] [--rounds 3] [--keep-peers] [--chart FILE.svg]
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { installPeers, installWarcprox } from "../scripts/peers.js";
import { analysingBenchmarks } from "./analysing.js";
import { browsingBenchmarks } from "./browsing.js";
import { capturingBenchmarks } from "./capturing.js";
import { standardInput, WORK_FOLDER } from "./input.js";
import { compare } from "./measure.js";
import { readingBenchmarks } from "./reading.js";
import { replayingBenchmarks } from "./replaying.js";
import { comparisonChart, comparisonTable } from "./report.js";
import { scalingBenchmarks } from "./scaling.js";
import { writingBenchmarks } from "./writing.js";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: "string" },
    rounds: { type: "string", default: "3" },
    "keep-peers": { type: "boolean" },
    chart: { type: "string" },
  },
});

mkdirSync(WORK_FOLDER, { recursive: true });
if (!flags["keep-peers"]) {
  installPeers({ newest: true });
  installWarcprox();
}
// npm runs this in the project's root, and INIT_CWD is the folder in which the user typed the command.
const input = positionals[0] ? resolve(process.env.INIT_CWD ?? ".", positionals[0]) : await standardInput();
// Each benchmark is either a `Comparison`, as measure.js describes it, or a function that returns its own table.
const benchmarks = {
  ...(await readingBenchmarks(input)),
  ...(await writingBenchmarks(input)),
  ...(await capturingBenchmarks()),
  ...replayingBenchmarks(input),
  ...analysingBenchmarks(input),
  ...browsingBenchmarks(),
  ...scalingBenchmarks(input),
};

console.log(
  `${statSync(input).size} bytes of input; ${availableParallelism()} cores of ${cpus()[0].model}; Node ${process.version}\n`,
);
for (const name of flags.only?.split(",") ?? Object.keys(benchmarks)) {
  const benchmark = benchmarks[name];
  if (!benchmark) throw new Error(`--only takes these: ${Object.keys(benchmarks).join(", ")}`);
  if (typeof benchmark === "function") {
    console.log(await benchmark());
    continue;
  }
  const rounds = benchmark.rounds ?? Number(flags.rounds) * (benchmark.roundsFactor ?? 1);
  const result = compare(benchmark, rounds);
  console.log(comparisonTable(result));
  if (flags.chart && name === "gzip") writeFileSync(flags.chart, comparisonChart(result));
}
