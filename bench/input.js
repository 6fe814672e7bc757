// Makes the benchmark's input: real HTML from six Debian documentation packages, served on loopback and captured by wget.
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

export const WORK = resolve(process.env.WARCSMITH_BENCH_DIR ?? join(import.meta.dirname, "../.bench"));

/** Not 127.0.0.1, because some pages link to other ports there, and a mirror would follow them. */
export const SITE_HOST = "127.0.0.77";

const PACKAGES = [
  "python3.11-doc",
  "postgresql-doc-15",
  "python-django-doc",
  "apache2-doc",
  "python-pandas-doc",
  "debian-handbook",
];
export const TYPES = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
};

/** Makes a file once. It has its name only when it is complete. */
export async function cached(name, make) {
  const path = join(WORK, name);
  if (existsSync(path)) return path;
  mkdirSync(WORK, { recursive: true });
  console.error(`making ${name}`);
  rmSync(`${path}.part`, { recursive: true, force: true });
  await make(`${path}.part`);
  renameSync(`${path}.part`, path);
  return path;
}

export const site = () =>
  cached("site", (path) => {
    const debs = join(WORK, "debs");
    mkdirSync(debs, { recursive: true });
    execFileSync("apt-get", ["download", "-qq", ...PACKAGES], { cwd: debs, stdio: ["ignore", 2, 2] });
    for (const deb of readdirSync(debs)) execFileSync("dpkg-deb", ["-x", deb, "unpacked"], { cwd: debs });
    renameSync(join(debs, "unpacked/usr/share/doc"), path);
    rmSync(debs, { recursive: true });
  });

/** The site's pages, stylesheets, scripts and drawings, as URL paths. */
export const pathsOf = (root) =>
  readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && extname(entry.name) in TYPES)
    .map((entry) => `/${encodeURI(relative(root, join(entry.parentPath, entry.name)))}`)
    .sort();

/** Serves the site from a process of its own, for as long as this one lives. Returns its origin. */
export async function serveSite() {
  const server = fork(join(import.meta.dirname, "capture/server.js"), [await site()]);
  const [port] = await once(server, "message");
  server.unref();
  server.channel.unref();
  return `http://${SITE_HOST}:${port}`;
}

export const docsInput = () =>
  cached("docs.warc.gz", async (path) => {
    const origin = await serveSite();
    writeFileSync(
      join(WORK, "urls.txt"),
      pathsOf(await site())
        .map((page) => `${origin}${page}\n`)
        .join(""),
    );
    const args = ["-q", "--no-proxy", "-i", "urls.txt", "-O", "/dev/null", "--warc-file=wget"];
    const [status] = await once(spawn("wget", args, { cwd: WORK, stdio: "inherit" }), "close");
    if (status !== 0) throw new Error(`wget exited with ${status}`);
    renameSync(join(WORK, "wget.warc.gz"), path);
  });

export const repeated = (name, source, times) =>
  cached(name, async (path) => {
    for (let i = 0; i < times; i++)
      for await (const chunk of createReadStream(source)) appendFileSync(path, chunk);
  });

export const standardInput = async () => repeated("big.warc.gz", await docsInput(), 5);

/** Tells the files made from one input from those made from another. */
export const tagOf = (input) => `${statSync(input).size}-${basename(input)}`;

export const inflated = (source) =>
  cached(`plain-${tagOf(source).replace(/\.gz$/, "")}`, (path) =>
    pipeline(createReadStream(source), createGunzip(), createWriteStream(path)),
  );
