// Installs and builds whatever is missing or out of date, so that `npm start` and `npm test` work in a fresh clone.
// It runs before any package is installed, so it imports only Node's own modules.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";

const ROOT = resolve(import.meta.dirname, "..");

const readJson = (path) => JSON.parse(readFileSync(join(ROOT, path), "utf8"));

/** Runs npm with its output on stderr, because stdout belongs to the command that the user asked for. */
function npm(purpose, ...args) {
  console.error(`warcsmith: ${purpose}`);
  const npmScript = process.env.npm_execpath;
  const options = { cwd: ROOT, stdio: ["ignore", 2, 2] };
  const { status } = npmScript?.endsWith("npm-cli.js")
    ? spawnSync(process.execPath, [npmScript, ...args], options)
    : spawnSync("npm", args, { ...options, shell: process.platform === "win32" });
  if (status === 0) return;
  console.error(`error: npm ${args.join(" ")} failed`);
  process.exit(1);
}

/** Whether each direct dependency is there, in the version that the lock file names. */
function isInstalled() {
  const { dependencies, devDependencies } = readJson("package.json");
  const locked = readJson("package-lock.json").packages;
  return Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const folder = `node_modules/${name}`;
    if (!existsSync(join(ROOT, folder, "package.json"))) return false;
    return readJson(`${folder}/package.json`).version === locked[folder]?.version;
  });
}

/** Whether the last step of the build is newer than everything that the build reads. */
function isBuilt() {
  const built = statSync(join(ROOT, "dist/types/entries/index.d.ts"), { throwIfNoEntry: false });
  if (!built) return false;
  const filesIn = (folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((path) => join(folder, path));
  const settings = ["package.json", "package-lock.json", "tsconfig.json", "scripts/build.js"];
  const inputs = [...filesIn("src"), ...filesIn("scripts/build"), ...settings];
  return inputs.every((path) => statSync(join(ROOT, path)).mtimeMs <= built.mtimeMs);
}

if (!isInstalled())
  npm("installing the dependencies", "install", "--include=dev", "--no-save", "--no-audit", "--no-fund");
if (!isBuilt()) npm("building", "run", "--silent", "build");
