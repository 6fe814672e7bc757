// A site on loopback that the browser tests first record, and then watch for traffic that escapes from replay.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

const MEDIA_TYPES = { js: "text/javascript", css: "text/css", svg: "image/svg+xml", txt: "text/plain" };
const CORS_HEADERS = { "Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*" };

async function sendPage(pages, request, reply) {
  const path = request.url.split("?")[0];
  const page = pages[path];
  const requestBody = Buffer.concat(await request.toArray()).toString();
  const type = MEDIA_TYPES[path.split(".")[1]] ?? "text/html";
  reply.writeHead(page === undefined ? 404 : 200, { "Content-Type": type, ...CORS_HEADERS });
  reply.end(typeof page === "function" ? page(requestBody, request) : page);
}

/** The answer to a STUN binding request (RFC 5389). With it, WebRTC ends its attempt at once instead of timing out. */
function stunResponse(request) {
  const successWithTwelveBytes = Buffer.from("0101000c", "hex");
  const transactionId = request.subarray(4, 20);
  // A MAPPED-ADDRESS attribute for 127.0.0.1:9. Nothing is ever sent to it, because the connection has no peer.
  const mappedAddress = Buffer.from("00010008000100097f000001", "hex");
  return Buffer.concat([successWithTwelveBytes, transactionId, mappedAddress]);
}

/**
 * Starts a site that serves `pages`, an object of bodies or functions by path. After `stop()` it serves them no
 * longer, and lists in `contacts` each connection, request path and UDP packet that reaches it.
 */
export async function liveSite() {
  const site = { pages: {}, contacts: [] };
  let isStopped = false;

  const server = createServer((request, reply) => {
    if (!isStopped) return sendPage(site.pages, request, reply);
    site.contacts.push(request.url);
    return reply.end("live");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const udp = createSocket("udp4");
  udp.on("message", (packet, sender) => {
    site.contacts.push("udp");
    udp.send(stunResponse(packet), sender.port, sender.address);
  });
  await once(udp.bind(0, "127.0.0.1"), "listening");

  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
    udp.close();
  });
  site.port = server.address().port;
  site.origin = `http://127.0.0.1:${site.port}`;
  site.udpPort = udp.address().port;
  site.stop = () => {
    isStopped = true;
    server.closeAllConnections();
    server.on("connection", () => site.contacts.push("connection"));
  };
  return site;
}

/** Starts a site that only lists what reaches it. */
export async function stoppedSite() {
  const site = await liveSite();
  site.stop();
  return site;
}
