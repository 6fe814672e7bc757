// node load.js ORIGIN PROXY-COMMAND...: starts a proxy, gets the site's files through it, and waits until it has
// finished its archive. The word PORT in the command stands for a free port.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, get } from "node:http";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { pathsOf, site } from "../input.js";

const CLIENTS = 8;
const [origin, program, ...args] = process.argv.slice(2);
const paths = pathsOf(await site());

const probe = createServer().listen(0, "127.0.0.1");
await once(probe, "listening");
const { port } = probe.address();
await once(probe.close(), "close");
const proxy = spawn(
  program,
  args.map((word) => word.replace(/^PORT$/, port)),
  { stdio: "ignore" },
);
process.on("exit", () => proxy.kill("SIGKILL"));
for (let up = false; !up; await sleep(20)) {
  if (proxy.exitCode !== null) throw new Error(`${program} did not start`);
  const socket = connect(port, "127.0.0.1");
  up = await once(socket, "connect").then(
    () => socket.destroy(),
    () => false,
  );
}

const agent = new Agent({ keepAlive: true });
let bytes = 0;
async function client() {
  for (let path; (path = paths.pop());) {
    const request = get({
      host: "127.0.0.1",
      port,
      agent,
      path: origin + path,
      headers: { Host: new URL(origin).host },
    });
    const [response] = await once(request, "response");
    await once(
      response.on("data", (chunk) => (bytes += chunk.length)),
      "end",
    );
  }
}
await Promise.all(Array.from({ length: CLIENTS }, client));
agent.destroy();
proxy.kill("SIGTERM");
await once(proxy, "exit");
console.log(bytes);
