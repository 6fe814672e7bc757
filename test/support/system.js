import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { PEERS } from "../../scripts/peers.js";

export const ROOT = resolve(import.meta.dirname, "../..");
export const BIN = join(ROOT, "dist/warcsmith.cjs");

/** A folder that lasts as long as the test. */
export function folder(files = {}) {
  const path = mkdtempSync(join(tmpdir(), "warcsmith-test-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(path, name), bytes);
  return path;
}

export const file = (bytes, name = "test.warc") => join(folder({ [name]: bytes }), name);

/** Runs a program to its end, without blocking this process's servers. */
export async function run(program, args, { input, threadsMayDie, env = process.env, ...options } = {}) {
  // Without keys, S3 would ask the real metadata service, so a test's own environment disables that too.
  const child = spawn(program, args, { ...options, env: { AWS_EC2_METADATA_DISABLED: "true", ...env } });
  const out = [];
  const err = [];
  child.stdout.on("data", (chunk) => out.push(chunk));
  child.stderr.on("data", (chunk) => err.push(chunk));
  child.stdin.on("error", () => {}).end(input);
  const [status] = await once(child, "close");
  const bytes = Buffer.concat(out);
  const stdout = bytes.toString();
  const stderr = Buffer.concat(err).toString();
  // The work of a thread that dies is done again, so the result alone would not show it.
  if (!threadsMayDie && /a worker thread (?:died|exited|could not start)/.test(stderr))
    throw new Error(stderr);
  return {
    status,
    bytes,
    stdout,
    lines: stdout.split("\n").slice(0, -1),
    stderr,
  };
}

export const warcsmith = (args, options) => run(process.execPath, [BIN, ...args.map(String)], options);

/** Runs a module that may import "warcsmith", in a process of its own. */
export const script = (code, env, options) =>
  run(process.execPath, ["--input-type=module", "-e", code], {
    cwd: ROOT,
    env: { ...process.env, ...env },
    ...options,
  });

/** An expression for a script's peak memory in MB. On Linux, `resourceUsage` would include that of its parent. */
export const PEAK_MB =
  process.platform === "linux"
    ? `/VmHWM:\\s*(\\d+)/.exec(process.getBuiltinModule("fs").readFileSync("/proc/self/status", "utf8"))[1] / 1000`
    : "process.resourceUsage().maxRSS / 1000";

/** Skips a test whose outside program is absent. In CI it fails instead. */
export function need(context, present, what) {
  if (present) return;
  if (process.env.CI) throw new Error(`${what} is missing`);
  context.skip(`${what} is missing`);
}

export const onPath = (name) =>
  spawnSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).stdout.trim();

/** A program on the PATH, as a function from its arguments and input to its output. */
export function tool(context, name) {
  need(context, onPath(name), name);
  return (args, input) => execFileSync(name, args, { input, maxBuffer: 1 << 30 });
}

export function jwarc(context) {
  need(context, existsSync(PEERS.jwarc) && onPath("java"), "jwarc (npm run peers)");
  return (args, options) => run("java", ["-jar", PEERS.jwarc, ...args.map(String)], options);
}

/** A program of the Python peers: `python`, `warcio`, `fastwarc` or `wacz`. */
export function pythonPeer(context, name = "python") {
  need(context, existsSync(join(PEERS.python, name)), `the Python peer ${name} (npm run peers)`);
  return (args, options) => run(join(PEERS.python, name), args, options);
}

/** A screen for a visible browser, as a value for DISPLAY. */
export async function display(context) {
  need(context, onPath("Xvfb"), "Xvfb");
  const screen = spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp"]);
  onTestFinished(() => screen.kill());
  return `:${parseInt((await once(screen.stdout, "data"))[0])}`;
}

export function corpus(context) {
  need(context, process.env.WARCSMITH_CORPUS, "WARCSMITH_CORPUS");
  return resolve(process.env.WARCSMITH_CORPUS);
}

/** A handler that is still reading a request fails if its client goes away, which a client is free to do. */
const ignoringDisconnects = (handler) => async (request, reply) => {
  try {
    await handler?.(request, reply);
  } catch (error) {
    if (error.code !== "ECONNRESET") throw error;
  }
};

/** A server on loopback for the length of the test. Returns its origin. */
export async function serve(handler) {
  const server = createServer(ignoringDisconnects(handler)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** A handler that serves some bytes with Range support, and notes each Range asked for. */
export const ranges =
  (bytes, asked = []) =>
  (request, reply) => {
    asked.push(request.headers.range);
    const [, from, to] = /bytes=(\d*)-(\d*)/.exec(request.headers.range ?? "") ?? [];
    if (from === undefined) return reply.writeHead(200, { ETag: '"1"' }).end(bytes);
    const start = from === "" ? Math.max(0, bytes.length - Number(to)) : Number(from);
    const end = Math.min(from === "" || to === "" ? Infinity : Number(to) + 1, bytes.length);
    if (start >= end) return reply.writeHead(416).end();
    const headers = { ETag: '"1"', "Content-Range": `bytes ${start}-${end - 1}/${bytes.length}` };
    return reply.writeHead(206, headers).end(bytes.subarray(start, end));
  };
