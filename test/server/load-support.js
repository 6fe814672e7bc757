// Clients that are slow or go away, and the counters of a server's process.
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { onTestFinished } from "vitest";
import { openStore } from "warcsmith/archive";
import { ask, serveCommand } from "../support/replay.js";
import { folder, need } from "../support/system.js";

export const MIB = 2 ** 20;

export const requestText = (target, host = "localhost") => `GET ${target} HTTP/1.1\r\nHost: ${host}\r\n\r\n`;

/** Sends some requests on one connection, waits for the first bytes of an answer, and then reads no more. */
export async function stalledClient(url, text) {
  const socket = connect(new URL(url).port, "127.0.0.1");
  onTestFinished(() => socket.destroy());
  socket.on("error", () => undefined);
  socket.write(text);
  await once(socket, "readable");
  return socket;
}

/** Serves files as the collection `c` from a process of its own, whose use of memory and files can be read. */
export async function measuredServer(context, paths) {
  need(context, existsSync("/proc/self/io"), "Linux's /proc");
  const location = folder();
  const store = openStore(location);
  await store.ingest("c", paths, { text: false, inPlace: true });
  store.close();
  const temporary = folder();
  const { child, url } = await serveCommand(["--store", location], {
    env: { ...process.env, TMPDIR: temporary },
  });
  const counter = (file, name) =>
    Number(
      new RegExp(String.raw`${name}:\s+(\d+)`).exec(readFileSync(`/proc/${child.pid}/${file}`, "utf8"))[1],
    );
  return {
    url,
    get: (path, options) => ask(url, path, options),
    bytesRead: () => counter("io", "rchar"),
    residentMib: () => counter("status", "VmRSS") / 1024,
    descriptors: () => readdirSync(`/proc/${child.pid}/fd`).length,
    temporaryFiles: () => readdirSync(temporary),
  };
}
