// Builds the commands that start warcsmith and its peers. A command is an array of a program and its arguments.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { PEERS } from "../scripts/peers.js";
import { WORK_FOLDER } from "./input.js";

const MAX_OUTPUT_BYTES = 2 ** 30;
const PYTHON = join(PEERS.python, "python");

const benchPath = (path) => join(import.meta.dirname, path);

/** Runs a command, and returns its standard output. */
export function outputOf([program, ...args], options) {
  return execFileSync(program, args, { encoding: "utf8", maxBuffer: MAX_OUTPUT_BYTES, ...options });
}

export const node = (script, ...args) => [process.execPath, benchPath(script), ...args];
export const warcsmith = (...args) => node("../dist/warcsmith.cjs", ...args);
export const jwarc = (...args) => ["java", "-jar", PEERS.jwarc, ...args];
export const python = (script, ...args) => [PYTHON, benchPath(script), ...args];

/** Compiles a program against jwarc now, so that the compiler is not timed, and returns the command that runs it. */
export function java(source, ...args) {
  execFileSync("javac", ["-cp", PEERS.jwarc, "-d", WORK_FOLDER, benchPath(source)]);
  return ["java", "-cp", `${PEERS.jwarc}:${WORK_FOLDER}`, basename(source, ".java"), ...args];
}

function pythonPackageVersion(name) {
  return outputOf([PYTHON, "-c", `import importlib.metadata as m; print(m.version("${name}"))`]).trim();
}

/** Returns each peer's name with its installed version. */
export function peerNames() {
  const jwarcVersion = /\d+\.\d+\.\d+/.exec(outputOf(jwarc("version")))[0];
  const warcioPackage = JSON.parse(
    readFileSync(join(PEERS.folder, "node_modules/warcio/package.json"), "utf8"),
  );
  return {
    jwarc: `jwarc ${jwarcVersion}`,
    fastwarc: `FastWARC ${pythonPackageVersion("fastwarc")}`,
    warcio: `warcio ${pythonPackageVersion("warcio")}`,
    warcioJs: `warcio.js ${warcioPackage.version}`,
  };
}
