// Installs the package outside the checkout, from a tarball and from git, and uses it as a user would.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { gzip, noise, page } from "../test/support/archives.js";

const root = resolve(import.meta.dirname, "..");
const work = mkdtempSync(join(tmpdir(), "warcsmith-package-"));
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", 2] });

const RECORDS = 3000;
const archive = join(work, "large.warc.gz");
writeFileSync(
  archive,
  Buffer.concat(Array.from({ length: RECORDS }, (_, i) => gzip(page(`${i}`, noise(8000, i))))),
);

/** Fails a process in which no worker thread came to life. */
const WATCH = `
let ready = 0;
process.on("worker", (worker) => worker.once("message", () => ready++));
process.on("exit", () => { if (ready === 0) { console.error("no thread ran"); process.exitCode = 1; } });`;

const PROGRAM = `
import { readWarc } from "warcsmith";
let count = 0;
for await (const record of readWarc(process.argv[2], { threads: 2 })) if (await record.block.text()) count++;
console.log(count);`;

const CRAWL = `
import { createServer } from "node:http";
import { crawl } from "warcsmith/capture";
const server = createServer((_, reply) => reply.end("<img src=/a.png>")).listen(0, "127.0.0.1", async () => {
  console.log((await crawl({ seeds: ["127.0.0.1:" + server.address().port], proxy: false })).captured);
  server.close();
});`;

try {
  const [{ filename }] = JSON.parse(
    run(root, "npm", "pack", "--json", "--ignore-scripts", "--pack-destination", work),
  );
  for (const [name, spec] of [
    ["tarball", join(work, filename)],
    ["git", `git+${pathToFileURL(root).href}`],
  ]) {
    const project = join(work, name);
    mkdirSync(project);
    writeFileSync(join(project, "package.json"), '{ "type": "module" }');
    writeFileSync(join(project, "watch.cjs"), WATCH);
    writeFileSync(join(project, "program.js"), PROGRAM);
    run(project, "npm", "install", "--silent", spec);

    assert.equal(run(project, "node", "-r", "./watch.cjs", "program.js", archive).trim(), String(RECORDS));
    assert.equal(run(project, "node", "--input-type=module", "-e", CRAWL).trim(), "2");
    const bin = join(project, "node_modules/.bin/warcsmith");
    assert.equal(
      run(project, bin, "--version").trim(),
      JSON.parse(readFileSync(join(root, "package.json"), "utf8")).version,
    );
    run(project, "node", "-r", "./watch.cjs", bin, "cdxj", "-j", "2", archive, "-o", "index");
    assert.equal(readFileSync(join(project, "index"), "utf8").trim().split("\n").length, RECORDS);

    writeFileSync(join(project, "types.ts"), readFileSync(join(root, "test/types.ts")));
    const typeRoots = join(root, "node_modules/@types");
    run(
      project,
      join(root, "node_modules/.bin/tsc"),
      "--noEmit",
      "--strict",
      "--module",
      "nodenext",
      "--typeRoots",
      typeRoots,
      "--types",
      "node",
      "types.ts",
    );
    console.log(`the package works when installed from ${name}`);
  }
} finally {
  rmSync(work, { recursive: true, force: true });
}
