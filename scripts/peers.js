// Installs the programs that the tests and benchmarks compare with, into .peers/. None is needed at run time.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const FOLDER = resolve(import.meta.dirname, "../.peers");

/** Where the peers are installed. `python` is the folder of the Python environment's programs. */
export const PEERS = {
  folder: FOLDER,
  jwarc: join(FOLDER, "jwarc.jar"),
  python: join(FOLDER, "python/bin"),
  replayWebPage: join(FOLDER, "replaywebpage"),
  warcprox: join(FOLDER, "warcprox/bin/warcprox"),
};

// The versions that the tests were checked against. The benchmarks install the newest instead.
const PYTHON_VERSIONS = {
  fastwarc: "2.1.0",
  warcio: "1.8.2",
  surt: "0.3.1",
  pywb: "2.10.0",
  wacz: "0.6.0",
  cdx_toolkit: "0.9.39",
  networkx: "3.6.1",
  scipy: "1.17.1",
  pyarrow: "27.0.0",
  resiliparse: "2.1.0",
  pyspark: "4.1.4",
};
const JWARC_VERSION = "0.37.0";
const WARCIO_JS_VERSION = "2.4.11";
const REPLAY_WEB_PAGE_VERSION = "2.5.3";

const PIP_INSTALL = ["install", "--quiet", "--disable-pip-version-check", "--upgrade"];

/** Runs a program in the peers' folder. All of its output goes to stderr, because the benchmarks print to stdout. */
function run(program, ...args) {
  execFileSync(program, args, { cwd: FOLDER, stdio: ["ignore", process.stderr, process.stderr] });
}

function installPythonPeers(newest) {
  const requirements = Object.entries(PYTHON_VERSIONS).map(([name, version]) =>
    newest ? name : `${name}==${version}`,
  );
  run("python3", "-m", "venv", "python");
  run(join(PEERS.python, "pip"), ...PIP_INSTALL, ...requirements);
}

function installJwarc(newest) {
  const downloads = join(FOLDER, "maven");
  const artifact = `-Dartifact=org.netpreserve:jwarc:${newest ? "RELEASE" : JWARC_VERSION}`;
  rmSync(downloads, { recursive: true, force: true });
  run("mvn", "--batch-mode", "--quiet", "dependency:copy", artifact, "-DoutputDirectory=maven");
  const [jar] = readdirSync(downloads);
  renameSync(join(downloads, jar), PEERS.jwarc);
}

function installWarcioJs(newest) {
  // Without a package.json here, npm would install into the project itself.
  writeFileSync(join(FOLDER, "package.json"), "{}");
  run("npm", "install", "--silent", "--ignore-scripts", `warcio@${newest ? "latest" : WARCIO_JS_VERSION}`);
}

/** Only its two built scripts are needed, so the package is unpacked without its dependencies. */
function installReplayWebPage(newest) {
  rmSync(PEERS.replayWebPage, { recursive: true, force: true });
  mkdirSync(PEERS.replayWebPage);
  const spec = `replaywebpage@${newest ? "latest" : REPLAY_WEB_PAGE_VERSION}`;
  run("npm", "pack", "--silent", "--pack-destination", PEERS.replayWebPage, spec);
  const tarball = join(PEERS.replayWebPage, readdirSync(PEERS.replayWebPage)[0]);
  run(
    "tar",
    "-xzf",
    tarball,
    "-C",
    PEERS.replayWebPage,
    "--strip-components=1",
    "package/ui.js",
    "package/sw.js",
  );
  rmSync(tarball);
}

/** Installs every peer but warcprox, in the pinned versions or else the newest. */
export function installPeers({ newest = false } = {}) {
  mkdirSync(FOLDER, { recursive: true });
  installPythonPeers(newest);
  installJwarc(newest);
  installWarcioJs(newest);
  installReplayWebPage(newest);
}

/** Installs warcprox, which only the benchmarks need, in a Python environment apart from the pinned peers. */
export function installWarcprox() {
  run("python3", "-m", "venv", "warcprox");
  run("warcprox/bin/pip", ...PIP_INSTALL, "warcprox");
}

if (process.argv[1] === import.meta.filename) installPeers();
