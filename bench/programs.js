// How to start each contender, and what it is called.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PEERS } from "../scripts/peers.js";
import { WORK } from "./input.js";

const here = (path) => join(import.meta.dirname, path);
export const output = ([program, ...args], options) =>
  execFileSync(program, args, { encoding: "utf8", maxBuffer: 1 << 30, ...options });
const python = join(PEERS.python, "python");
const pythonVersion = (name) =>
  output([python, "-c", `import importlib.metadata as m; print(m.version("${name}"))`]).trim();

export const node = (script, ...args) => [process.execPath, here(script), ...args];
export const warcsmith = (...args) => node("../dist/warcsmith.cjs", ...args);
export const jwarc = (...args) => ["java", "-jar", PEERS.jwarc, ...args];
export const py = (script, ...args) => [python, here(script), ...args];

/** Compiles a program against jwarc first, so that the compiler is not timed. */
export function java(source, ...args) {
  execFileSync("javac", ["-cp", PEERS.jwarc, "-d", WORK, here(source)]);
  return ["java", "-cp", `${PEERS.jwarc}:${WORK}`, /(\w+)\.java$/.exec(source)[1], ...args];
}

export const names = () => ({
  jwarc: `jwarc ${/\d+\.\d+\.\d+/.exec(output(jwarc("version")))[0]}`,
  fastwarc: `FastWARC ${pythonVersion("fastwarc")}`,
  warcio: `warcio ${pythonVersion("warcio")}`,
  warcioJs: `warcio.js ${JSON.parse(readFileSync(join(PEERS.folder, "node_modules/warcio/package.json"), "utf8")).version}`,
});
