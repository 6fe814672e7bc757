// Makes the benchmarks' input files. The content is real HTML from six Debian documentation packages, which is served
// on loopback and captured by wget.
import { execFileSync, fork, spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  createReadStream,
  createWriteStream,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, extname, join, relative, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";

/** The folder for the inputs, which are kept between runs, and for the outputs. */
export const WORK_FOLDER = resolve(process.env.WARCSMITH_BENCH_DIR ?? join(import.meta.dirname, "../.bench"));

/** The site is not on 127.0.0.1, because some pages link to other ports there, and a mirror would follow them. */
export const SITE_HOST = "127.0.0.77";

const PACKAGES = [
  "python3.11-doc",
  "postgresql-doc-15",
  "python-django-doc",
  "apache2-doc",
  "python-pandas-doc",
  "debian-handbook",
];
export const MEDIA_TYPES = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
};

const STANDARD_INPUT_COPIES = 5;

/** Returns the path of a file or folder, which `make` writes if it is absent. It gets its name once it is complete. */
export async function cached(name, make) {
  const path = join(WORK_FOLDER, name);
  if (existsSync(path)) return path;
  mkdirSync(WORK_FOLDER, { recursive: true });
  console.error(`making ${name}`);
  rmSync(`${path}.part`, { recursive: true, force: true });
  await make(`${path}.part`);
  renameSync(`${path}.part`, path);
  return path;
}

/** Downloads and unpacks the documentation packages, and returns the site's root folder. */
export const siteFolder = () =>
  cached("site", (path) => {
    const debs = join(WORK_FOLDER, "debs");
    mkdirSync(debs, { recursive: true });
    execFileSync("apt-get", ["download", "-qq", ...PACKAGES], {
      cwd: debs,
      stdio: ["ignore", process.stderr, process.stderr],
    });
    for (const deb of readdirSync(debs)) execFileSync("dpkg-deb", ["-x", deb, "unpacked"], { cwd: debs });
    renameSync(join(debs, "unpacked/usr/share/doc"), path);
    rmSync(debs, { recursive: true });
  });

/** Lists the URL paths of the site's pages, stylesheets, scripts and SVG images. */
export const sitePaths = (root) =>
  readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && extname(entry.name) in MEDIA_TYPES)
    .map((entry) => `/${encodeURI(relative(root, join(entry.parentPath, entry.name)))}`)
    .sort();

/** Serves the site from a process of its own, until this process exits. Returns its origin. */
export async function serveSite() {
  const server = fork(join(import.meta.dirname, "capture/server.js"), [await siteFolder()]);
  const [port] = await once(server, "message");
  server.unref();
  server.channel.unref();
  return `http://${SITE_HOST}:${port}`;
}

/** Captures the site with wget, and returns the archive's path. */
export const docsInput = () =>
  cached("docs.warc.gz", async (path) => {
    const origin = await serveSite();
    const urlLines = sitePaths(await siteFolder()).map((page) => `${origin}${page}\n`);
    writeFileSync(join(WORK_FOLDER, "urls.txt"), urlLines.join(""));
    const args = ["-q", "--no-proxy", "-i", "urls.txt", "-O", "/dev/null", "--warc-file=wget"];
    const [status] = await once(spawn("wget", args, { cwd: WORK_FOLDER, stdio: "inherit" }), "close");
    if (status !== 0) throw new Error(`wget exited with ${status}`);
    renameSync(join(WORK_FOLDER, "wget.warc.gz"), path);
  });

/** Makes a file that holds several copies of another, and returns its path. */
export const repeated = (name, source, times) =>
  cached(name, async (path) => {
    for (let copy = 0; copy < times; copy++)
      for await (const chunk of createReadStream(source)) appendFileSync(path, chunk);
  });

/** Returns the path of the input that is used when none is named. */
export const standardInput = async () => repeated("big.warc.gz", await docsInput(), STANDARD_INPUT_COPIES);

/** Identifies an input in the names of the files that are made from it. */
export const cacheKeyOf = (input) => `${statSync(input).size}-${basename(input)}`;

/** Makes an uncompressed copy of a gzip file, and returns its path. */
export const inflated = (source) =>
  cached(`plain-${cacheKeyOf(source).replace(/\.gz$/, "")}`, (path) =>
    pipeline(createReadStream(source), createGunzip(), createWriteStream(path)),
  );
