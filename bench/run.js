// npm run bench -- [FILE.warc.gz] [--only gzip,cdx] [--rounds 3] [--keep-peers] [--chart FILE.svg]
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { installPeers, installWarcprox } from "../scripts/peers.js";
import { analysingRaces } from "./analysing.js";
import { browsingRaces } from "./browsing.js";
import { capturingRaces } from "./capturing.js";
import { standardInput, WORK } from "./input.js";
import { chart, race, table } from "./measure.js";
import { readingRaces } from "./reading.js";
import { replayingRaces } from "./replaying.js";
import { scalingRaces } from "./scaling.js";
import { writingRaces } from "./writing.js";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: "string" },
    rounds: { type: "string", default: "3" },
    "keep-peers": { type: "boolean" },
    chart: { type: "string" },
  },
});

mkdirSync(WORK, { recursive: true });
if (!flags["keep-peers"]) {
  installPeers({ newest: true });
  installWarcprox();
}
const input = positionals[0] ? resolve(process.env.INIT_CWD ?? ".", positionals[0]) : await standardInput();
const races = {
  ...(await readingRaces(input)),
  ...(await writingRaces(input)),
  ...(await capturingRaces()),
  ...replayingRaces(input),
  ...analysingRaces(input),
  ...browsingRaces(),
  ...scalingRaces(input),
};

console.log(
  `${statSync(input).size} bytes of input; ${availableParallelism()} cores of ${cpus()[0].model}; Node ${process.version}\n`,
);
for (const name of flags.only?.split(",") ?? Object.keys(races)) {
  const entry = races[name];
  if (!entry) throw new Error(`--only takes these: ${Object.keys(races).join(", ")}`);
  if (typeof entry === "function") {
    console.log(await entry());
    continue;
  }
  const result = race(entry, entry.rounds ?? Number(flags.rounds) * (entry.moreRounds ?? 1));
  console.log(table(result));
  if (flags.chart && name === "gzip") writeFileSync(flags.chart, chart(result));
}
