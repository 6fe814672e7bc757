// Crawls a page with one image from a server on loopback, and prints the number of captures.
import { once } from "node:events";
import { createServer } from "node:http";
import { crawl } from "warcsmith/capture";

const server = createServer((_, reply) => reply.end("<img src=/a.png>")).listen(0, "127.0.0.1");
await once(server, "listening");
const { captured } = await crawl({ seeds: [`127.0.0.1:${server.address().port}`], proxy: false });
server.close();
console.log(captured);
