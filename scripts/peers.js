// Installs the programs that the tests and benchmarks compare with, into .peers/. None is needed at run time.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const FOLDER = resolve(import.meta.dirname, "../.peers");

export const PEERS = {
  folder: FOLDER,
  jwarc: join(FOLDER, "jwarc.jar"),
  python: join(FOLDER, "python/bin"),
  warcprox: join(FOLDER, "warcprox/bin/warcprox"),
};

/** The versions that the tests were checked against. Benchmarks take the newest. */
const PYTHON = {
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
const JWARC = "0.37.0";
const WARCIO_JS = "2.4.11";

const run = (program, ...args) => execFileSync(program, args, { cwd: FOLDER, stdio: ["ignore", 2, 2] });

export function installPeers({ newest = false } = {}) {
  mkdirSync(FOLDER, { recursive: true });

  run("python3", "-m", "venv", "python");
  const packages = Object.entries(PYTHON).map(([name, version]) => (newest ? name : `${name}==${version}`));
  run(
    join(PEERS.python, "pip"),
    "install",
    "--quiet",
    "--disable-pip-version-check",
    "--upgrade",
    ...packages,
  );

  const artifact = `-Dartifact=org.netpreserve:jwarc:${newest ? "RELEASE" : JWARC}`;
  rmSync(join(FOLDER, "maven"), { recursive: true, force: true });
  run("mvn", "--batch-mode", "--quiet", "dependency:copy", artifact, "-DoutputDirectory=maven");
  renameSync(join(FOLDER, "maven", readdirSync(join(FOLDER, "maven"))[0]), PEERS.jwarc);

  writeFileSync(join(FOLDER, "package.json"), "{}");
  run("npm", "install", "--silent", "--ignore-scripts", `warcio@${newest ? "latest" : WARCIO_JS}`);
}

/** Only the benchmark needs it. It has its own environment, apart from the pinned peers. */
export function installWarcprox() {
  run("python3", "-m", "venv", "warcprox");
  run("warcprox/bin/pip", "install", "--quiet", "--disable-pip-version-check", "--upgrade", "warcprox");
}

if (process.argv[1] === import.meta.filename) installPeers();
