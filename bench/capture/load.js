// Usage: node load.js ORIGIN PROXY-COMMAND...
// Starts a recording proxy, downloads all of the site's files through it, and waits until it has finished its archive.
// It prints the number of bytes downloaded. The word PORT in the command stands for a free port.
import { once } from "node:events";
import { Agent, get } from "node:http";
import { connect } from "node:net";
import { siteFolder, sitePaths } from "../input.js";
import { spawnOnFreePort, waitUntilReady } from "../servers.js";

const CLIENT_COUNT = 8;
/** This is short, because the wait for the proxy is part of the measured time. */
const POLL_MS = 20;

const [origin, ...proxyCommand] = process.argv.slice(2);
const pendingPaths = sitePaths(await siteFolder());
const { child: proxy, port } = await spawnOnFreePort(proxyCommand);
process.on("exit", () => proxy.kill("SIGKILL"));

const agent = new Agent({ keepAlive: true });
let downloadedBytes = 0;

async function connectToProxy() {
  const socket = connect(port, "127.0.0.1");
  await once(socket, "connect");
  socket.destroy();
}

async function downloadPendingPaths() {
  while (pendingPaths.length > 0) {
    const url = origin + pendingPaths.pop();
    const request = get({
      host: "127.0.0.1",
      port,
      agent,
      path: url,
      headers: { Host: new URL(origin).host },
    });
    const [response] = await once(request, "response");
    response.on("data", (chunk) => {
      downloadedBytes += chunk.length;
    });
    await once(response, "end");
  }
}

await waitUntilReady(proxy, connectToProxy, POLL_MS);
await Promise.all(Array.from({ length: CLIENT_COUNT }, downloadPendingPaths));
agent.destroy();
proxy.kill("SIGTERM");
await once(proxy, "exit");
console.log(downloadedBytes);
