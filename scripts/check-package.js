// Installs the package outside the checkout and uses it as a user would: from a tarball and from git, from TypeScript,
// from an esbuild bundle, and on Bun and Deno. It needs the npm registry, and the programs zstd, xz and lz4.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { gzip, noise, page } from "../test/support/archives.js";

const ROOT = resolve(import.meta.dirname, "..");
const MANIFEST = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const WORK = mkdtempSync(join(tmpdir(), "warcsmith-package-"));
const INPUTS = join(WORK, "inputs");
const LARGE_ARCHIVE = join(INPUTS, "large.warc.gz");
const LARGE_BLOCKS = Array.from({ length: 3000 }, (_, i) => noise(8000, i));

/** The files that are copied into each project. */
const PROGRAMS = [
  new URL("../test/packaging/crawl.js", import.meta.url),
  new URL("../test/packaging/read-and-write.js", import.meta.url),
  new URL("../test/packaging/read-with-threads.js", import.meta.url),
  new URL("../test/packaging/watch-threads.js", import.meta.url),
  new URL("../test/packaging/web-types.ts", import.meta.url),
  new URL("../test/types.ts", import.meta.url),
].map((url) => fileURLToPath(url));

/** Bun and Deno are told not to report crashes or look for updates, and to keep their caches in the temporary folder. */
const ENVIRONMENT = {
  ...process.env,
  NO_COLOR: "1",
  DO_NOT_TRACK: "1",
  BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0",
  DENO_NO_UPDATE_CHECK: "1",
  DENO_DIR: join(WORK, "deno-cache"),
};

/** Preloaded into the command, this fails the run unless a worker thread has loaded its program. */
const REQUIRE_A_THREAD = `
let loaded = 0;
process.on("worker", (worker) => worker.once("message", () => loaded++));
process.on("exit", () => loaded > 0 || console.error("no thread ran"));`;

/** Runs a program and returns its output. It must succeed. */
async function run(cwd, program, ...args) {
  try {
    return await promisify(execFile)(program, args, { cwd, env: ENVIRONMENT });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error.code });
  }
}

/** Runs a program that must succeed with nothing on stderr, and returns its stdout. */
async function runQuietly(cwd, program, ...args) {
  const { stdout, stderr } = await run(cwd, program, ...args);
  assert.equal(stderr, "", `${basename(program)} ${args.join(" ")} wrote to stderr:\n${stderr}`);
  return stdout.trim();
}

function makeInputs() {
  mkdirSync(INPUTS);
  writeFileSync(LARGE_ARCHIVE, Buffer.concat(LARGE_BLOCKS.map((block, i) => gzip(page(`${i}`, block)))));
  const small = Buffer.concat([page("one", "one"), page("two", "two")]);
  for (const format of ["xz", "lz4"])
    writeFileSync(join(INPUTS, `small.warc.${format}`), execFileSync(format, ["-c"], { input: small }));
  const samples = join(INPUTS, "samples");
  writeFileSync(samples, Buffer.concat(Array.from({ length: 200 }, (_, i) => page(`sample/${i}`))));
  execFileSync("zstd", [
    "-q",
    "--train",
    "-B256",
    "--maxdict=2000",
    "-o",
    join(INPUTS, "dictionary"),
    samples,
  ]);
}

/** Makes a project with the test programs in it, runs `npm install` there, and returns its folder. */
async function installProject(name, ...npmArguments) {
  const project = join(WORK, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  for (const path of PROGRAMS) copyFileSync(path, join(project, basename(path)));
  await run(project, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...npmArguments);
  return project;
}

/** `runtime` is the command that runs a script, such as `["deno", "run"]`. */
async function checkReadingWithThreads(project, runtime, { usesThreads }) {
  const output = await runQuietly(project, ...runtime, "read-with-threads.js", LARGE_ARCHIVE);
  assert.deepEqual(JSON.parse(output), {
    records: LARGE_BLOCKS.length,
    sha256: createHash("sha256").update(Buffer.concat(LARGE_BLOCKS)).digest("hex"),
    threadsAnswered: usesThreads,
  });
}

/** Runs `read-and-write.js`, or a bundle of it, in an empty folder. */
async function checkReadingAndWriting(runtime, program, { hasLz4 }) {
  const output = await runQuietly(mkdtempSync(join(WORK, "output-")), ...runtime, program, INPUTS);
  const texts = ["one", "two"];
  assert.deepEqual(JSON.parse(output), {
    gzip: texts,
    zstd: texts,
    zstdDictionary: texts,
    zstdStream: texts,
    xz: texts,
    lz4: hasLz4 ? texts : "missing-dependency",
    wacz: texts,
    filtered: ["two"],
    large: { records: LARGE_BLOCKS.length, errors: [] },
  });
}

async function checkInstallation(project) {
  await checkReadingWithThreads(project, ["node"], { usesThreads: true });
  assert.equal(await runQuietly(project, "node", "crawl.js"), "2");

  const command = join(project, "node_modules/.bin/warcsmith");
  assert.equal(await runQuietly(project, command, "--version"), MANIFEST.version);
  writeFileSync(join(project, "require-a-thread.cjs"), REQUIRE_A_THREAD);
  const indexing = ["cdxj", "-j", "2", LARGE_ARCHIVE, "-o", "index"];
  const { stderr } = await run(project, "node", "-r", "./require-a-thread.cjs", command, ...indexing);
  assert.doesNotMatch(stderr, /no thread ran|thread-died/);
  const lines = readFileSync(join(project, "index"), "utf8").trim().split("\n");
  assert.equal(lines.length, LARGE_BLOCKS.length);
  console.log(`the package works when installed from ${basename(project)}`);
}

/** Compiles every entry point's declarations, with a `lib` that has nothing for `await using`. */
async function checkTypes(project) {
  const entryPoints = Object.keys(MANIFEST.exports)
    .filter((subpath) => subpath !== "./package.json")
    .map((subpath) => join(MANIFEST.name, subpath));
  const imports = entryPoints.map((name, i) => `export * as entry${i} from "${name}";\n`);
  writeFileSync(join(project, "entry-points.ts"), imports.join(""));
  const tsc = [join(ROOT, "node_modules/.bin/tsc"), "--noEmit", "--strict", "--skipLibCheck", "false"];
  const target = ["--module", "nodenext", "--target", "es2022"];
  await run(project, ...tsc, ...target, "--lib", "es2022", "--types", "node", "types.ts", "entry-points.ts");
  await run(project, ...tsc, ...target, "--lib", "es2022,dom", "--types", "", "web-types.ts");
  console.log("the types of every entry point resolve without the optional dependencies");
}

/** The bundle runs from a folder that has no node_modules, and neither has any folder above it. */
async function checkBundle(project, esbuild, format) {
  const bundle = join(mkdtempSync(join(WORK, "bundle-")), format === "esm" ? "program.mjs" : "program.cjs");
  const flags = ["--bundle", "--platform=node", `--format=${format}`, "--log-level=warning"];
  await runQuietly(project, esbuild, "read-and-write.js", ...flags, `--outfile=${bundle}`);
  await checkReadingAndWriting(["node"], bundle, { hasLz4: false });
  console.log(`an esbuild bundle works as ${format}, made from the project "${basename(project)}"`);
}

async function checkRuntime(project, runtime, { usesThreads }) {
  await checkReadingWithThreads(project, runtime, { usesThreads });
  await checkReadingAndWriting(runtime, join(project, "read-and-write.js"), { hasLz4: true });
  console.log(`reading and writing work on ${basename(runtime[0])}`);
}

/** Waits for all the checks, so that none is still running when the folder is removed, and then reports every failure. */
async function runAll(checks) {
  const failures = (await Promise.allSettled(checks)).filter(({ status }) => status === "rejected");
  for (const reason of new Set(failures.map((failure) => failure.reason))) console.error(reason.stack);
  if (failures.length > 0) process.exitCode = 1;
}

try {
  const packed = await run(ROOT, "npm", "pack", "--json", "--ignore-scripts", "--pack-destination", WORK);
  const tarball = join(WORK, JSON.parse(packed.stdout)[0].filename);
  makeInputs();

  const fromGit = installProject("git", `git+${pathToFileURL(ROOT).href}`);
  const fromTarball = installProject("tarball", tarball);
  const nodeTypes = `@types/node@${MANIFEST.devDependencies["@types/node"]}`;
  const withoutOptional = installProject("without-optional", "--omit=optional", tarball, nodeTypes);
  const tools = installProject("tools", "esbuild", "bun", "deno");
  const tool = async (name) => join(await tools, "node_modules/.bin", name);

  const checks = [
    async () => checkInstallation(await fromGit),
    async () => checkInstallation(await fromTarball),
    async () => checkTypes(await withoutOptional),
    async () => checkBundle(await fromTarball, await tool("esbuild"), "esm"),
    async () => checkBundle(await fromTarball, await tool("esbuild"), "cjs"),
    async () => checkBundle(await withoutOptional, await tool("esbuild"), "cjs"),
    async () => checkRuntime(await fromTarball, [await tool("bun"), "--no-install"], { usesThreads: true }),
    // Deno's threads cannot share an open file, so there the reader decompresses on the calling thread.
    async () =>
      checkRuntime(await fromTarball, [await tool("deno"), "run", "--allow-all", "--no-remote"], {
        usesThreads: false,
      }),
  ];
  await runAll([tools, ...checks.map((check) => check())]);
} finally {
  rmSync(WORK, { recursive: true, force: true });
}
