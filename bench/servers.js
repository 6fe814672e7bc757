// Starts the servers and proxies that are benchmarked, each on a free port of loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 100;

/** Starts a command in which the word PORT stands for a free port. Returns the process and that port. */
export async function spawnOnFreePort([program, ...args], spawnOptions) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const argsWithPort = args.map((arg) => (arg === "PORT" ? String(port) : arg));
  return { child: spawn(program, argsWithPort, { stdio: "ignore", ...spawnOptions }), port };
}

/** Calls `connect` until it resolves. Throws if the process exits before that. */
export async function waitUntilReady(child, connect, pollMs = POLL_MS) {
  while (child.exitCode === null) {
    try {
      await connect();
      return;
    } catch {
      await sleep(pollMs);
    }
  }
  throw new Error(`${child.spawnfile} did not start`);
}

function peakMegabytesOf(pid) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const kibibytes = Number(/VmHWM:\s*(\d+)/.exec(status)[1]);
  return Math.round((kibibytes * 1024) / 1e6);
}

/** Runs an HTTP server while `work` runs. `work` gets its origin, and a function that returns its peak memory in MB. */
export async function withServer(command, work, spawnOptions) {
  const { child, port } = await spawnOnFreePort(command, spawnOptions);
  try {
    const origin = `http://127.0.0.1:${port}`;
    await waitUntilReady(child, () => fetch(origin));
    return await work(origin, () => peakMegabytesOf(child.pid));
  } finally {
    child.kill();
  }
}
