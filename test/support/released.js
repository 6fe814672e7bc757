// What test/released.test.js shares with scripts/make-release-fixture.js, so that both ask the same questions.
import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

/** The standard output of a warcsmith command, which has to succeed. */
export async function output(program, args, options) {
  return (await promisify(execFile)(process.execPath, [program, ...args], options)).stdout;
}

function record(fields, block) {
  const head = Object.entries({ ...fields, "Content-Type": "application/http; msgtype=response" });
  const lines = head.map(([name, value]) => `${name}: ${value}\r\n`).join("");
  return `WARC/1.1\r\n${lines}Content-Length: ${block.length}\r\n\r\n${block}\r\n\r\n`;
}

const HTML_HEAD = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n";
const ORIGINAL_ID = "<urn:uuid:00000000-0000-4000-8000-000000000001>";

export const ORIGINAL_PAGE = "<title>Lighthouse</title>The keeper trims the wick.";

/** A page, and a revisit on another host that names it only by its record id. */
export const REVISITS =
  record(
    {
      "WARC-Type": "response",
      "WARC-Record-ID": ORIGINAL_ID,
      "WARC-Target-URI": "http://a.test/x",
      "WARC-Date": "2020-01-01T00:00:00Z",
    },
    HTML_HEAD + ORIGINAL_PAGE,
  ) +
  record(
    {
      "WARC-Type": "revisit",
      "WARC-Record-ID": "<urn:uuid:00000000-0000-4000-8000-000000000002>",
      "WARC-Target-URI": "http://b.test/y",
      "WARC-Date": "2021-01-01T00:00:00Z",
      "WARC-Profile": "http://netpreserve.org/warc/1.1/revisits/server-not-modified",
      "WARC-Refers-To": ORIGINAL_ID,
    },
    HTML_HEAD,
  );

/** Runs `serve` on a store for as long as `use` takes. `use` gets the server's origin. */
export async function withServer(program, store, use) {
  const child = spawn(process.execPath, [program, "serve", "--store", store, "--port", "0"]);
  const exited = once(child, "exit");
  try {
    const origin = await new Promise((resolve, reject) => {
      for (const input of [child.stdout, child.stderr])
        createInterface({ input }).on("line", (line) => {
          const address = /http:\/\/[\w.]+:(\d+)/.exec(line);
          if (address) resolve(`http://127.0.0.1:${address[1]}`);
        });
      child.on("exit", () => reject(new Error("the server did not start")));
    });
    return await use(origin);
  } finally {
    child.kill();
    await exited;
  }
}

const jsonLines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Every capture of the collection `old` with the checksum of what it replays, and the results of some searches. */
export async function storeContents(program, store) {
  const captures = await withServer(program, store, async (origin) => {
    const rows = jsonLines(await (await fetch(`${origin}/old/cdx?url=*&output=json`)).text());
    const replayed = [];
    for (const { url, timestamp, filename, offset } of rows) {
      const answer = await fetch(`${origin}/old/${timestamp}id_/${url}`, { redirect: "manual" });
      const sha256 = createHash("sha256")
        .update(Buffer.from(await answer.arrayBuffer()))
        .digest("hex");
      replayed.push({ url, timestamp, filename, offset, status: answer.status, sha256 });
    }
    return replayed;
  });
  const searches = {};
  for (const words of ["harbour", '"high water"', "keeper"]) {
    const hits = jsonLines(
      await output(program, ["search", "--store", store, "--name", "old", "--json", "--limit", "100", words]),
    );
    searches[words] = hits.map(({ url, timestamp }) => `${url} ${timestamp}`).sort();
  }
  return { captures, searches };
}

/** Every URL of a map, in order of id. */
export async function mapContents(program, path) {
  return (await output(program, ["urlmap", "get-prefix", path, "http"])).trim().split("\n");
}

export const SITE_PAGES = 50;

export const CRAWL_ARGS = ["crawl", "--mirror", "--delay", "0", "--concurrency", "1", "http://site.test/1"];

/**
 * Serves `site.test` as a proxy, so that its URLs do not depend on a port. Page N links to the pages 2N and 2N + 1, and
 * has a picture that other pages have too, under other URLs. `onRequest` gets the paths that were requested so far.
 */
export async function startSite(onRequest = () => undefined) {
  const requests = [];
  const server = createServer((request, reply) => {
    const path = new URL(request.url).pathname;
    requests.push(path);
    onRequest(requests);
    const number = parseInt(path.slice(1));
    if (path === "/robots.txt") return reply.end("User-agent: *\nDisallow: /private\n");
    if (path.endsWith(".gone")) return reply.writeHead(301, { Location: `/${number}.png` }).end();
    if (path.endsWith(".png"))
      return reply.writeHead(200, { "Content-Type": "image/png" }).end(`picture ${number % 3} `.repeat(500));
    const children = [2 * number, 2 * number + 1].filter((child) => child <= SITE_PAGES);
    const links = children.map((child) => `<a href=/${child}>next</a>`).join("");
    reply.writeHead(200, { "Content-Type": "text/html" });
    return reply.end(`${links}<a href=/private>private</a><img src=/${number}.gone>`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    requests,
    env: {
      ...process.env,
      http_proxy: `http://127.0.0.1:${server.address().port}`,
      no_proxy: "",
      NO_PROXY: "",
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
