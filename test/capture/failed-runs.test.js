// What a capture leaves when it fails, gets nothing, or meets another program's files.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { createWarc } from "warcsmith";
import { startRecorder } from "warcsmith/capture";
import { noise, page } from "../support/archives.js";
import { read } from "../support/read.js";
import { BIN, folder, need, onPath, run, serve, warcsmith } from "../support/system.js";
import { startQuickCrawl, urlReported } from "./capturing.js";

const CRAWL = ["crawl", "--ignore-robots", "--retries", 0, "--delay", 0];
const textOf = (...path) => readFileSync(join(...path), "latin1");

/** Answers with the path, except that it drops `/drop`, never answers `/hang`, and sends much for `/large`. */
const site = () =>
  serve(({ url, socket }, reply) => {
    if (url === "/drop") socket.destroy();
    else if (url === "/large") reply.end(noise(600_000));
    else if (url !== "/hang") reply.end(`the page ${url}`);
  });

async function responsePaths(...path) {
  const { records } = await read(join(...path));
  return records.filter(({ type }) => type === "response").map(({ url }) => new URL(url).pathname);
}

/** Resolves with the status of a complete answer, or with the code of the error that prevented one. */
function getThrough(proxyUrl, url) {
  return new Promise((resolve) => {
    const onError = ({ code }) => resolve(code);
    const onResponse = (reply) =>
      reply
        .on("error", onError)
        .on("end", () => resolve(reply.statusCode))
        .resume();
    request(proxyUrl, { path: url, agent: false }, onResponse).on("error", onError).end();
  });
}

/** The arguments of `sh` that run the command with a limit on the size of its files, as on a nearly full disk. */
const onSmallDisk = (args) => [
  "-c",
  'ulimit -f 500; exec "$@"',
  "-",
  process.execPath,
  BIN,
  ...args.map(String),
];

/** Crawls one page, and is then interrupted. */
async function interruptedCrawl(origin, options) {
  const handle = startQuickCrawl({ seeds: [`${origin}/a`, `${origin}/hang`], ...options });
  await urlReported(handle, `${origin}/a`);
  await handle.stop();
  return handle;
}

describe.each([
  { command: ["fetch"], output: "out.warc.gz", partial: "out.partial.warc.gz" },
  { command: CRAWL, output: "out.warc.gz", partial: "out.partial.warc.gz" },
  { command: CRAWL, output: "out.wacz", partial: "out.partial.wacz" },
  { command: [...CRAWL, "--max-file-size", "1MB"], output: "out.wacz", partial: "out.partial.wacz" },
])("$command --force to $output", ({ command, output, partial }) => {
  async function captureOverGoodFile(...paths) {
    const origin = await site();
    const cwd = folder({ [output]: "good" });
    const urls = paths.map((path) => origin + path);
    return { cwd, ...(await warcsmith([...command, ...urls, "-o", output, "--force"], { cwd })) };
  }

  test("changes nothing if it gets nothing", async () => {
    const { cwd, status, stderr } = await captureOverGoodFile("/drop");
    expect(status).toBe(1);
    expect(stderr).toContain(`${output} was not written`);
    expect(readdirSync(cwd)).toEqual([output]);
    expect(textOf(cwd, output)).toBe("good");
  });

  test("keeps both files if one URL fails", async () => {
    const { cwd, status, stderr } = await captureOverGoodFile("/a", "/drop");
    expect(status).toBe(1);
    expect(stderr).toContain(`in ${partial}; ${output} was left as it was`);
    expect(readdirSync(cwd)).toEqual([partial, output]);
    expect(textOf(cwd, output)).toBe("good");
    expect(await responsePaths(cwd, partial)).toEqual(["/a"]);
  });

  test("replaces the file if it succeeds", async () => {
    const { cwd, status } = await captureOverGoodFile("/a");
    expect(status).toBe(0);
    expect(readdirSync(cwd)).toEqual([output]);
    expect(await responsePaths(cwd, output)).toEqual(["/a"]);
  });
});

test("a second failure does not replace what the first one kept", async () => {
  const origin = await site();
  const cwd = folder({ "out.warc": "good", "out.partial.warc": "first" });
  await warcsmith(["fetch", `${origin}/a`, `${origin}/drop`, "-o", "out.warc", "--force"], { cwd });
  expect(textOf(cwd, "out.partial.warc")).toBe("first");
  expect(await responsePaths(cwd, "out.partial-2.warc")).toEqual(["/a"]);
});

test.for([0, 3])(
  "a recorder whose program asks for nothing and exits with %i replaces nothing",
  async (code) => {
    const cwd = folder({ "out.warc.gz": "good" });
    const { status } = await warcsmith(["recorder", "--force", "sh", "-c", `exit ${code}`], { cwd });
    expect(status).toBe(code);
    expect(readdirSync(cwd)).toEqual(["out.warc.gz"]);
    expect(textOf(cwd, "out.warc.gz")).toBe("good");
  },
);

describe("a crawl", () => {
  test("with rotation leaves no empty part, and never takes an earlier crawl's parts for its own", async () => {
    const origin = await site();
    const cwd = folder();
    const options = { output: join(cwd, "out.warc.gz"), maxFileSize: 1e6, overwrite: true, retries: 0 };
    const crawlOf = (path) => startQuickCrawl({ ...options, seeds: [origin + path] }).result;
    const first = await crawlOf("/a");
    const failed = await crawlOf("/drop");
    const second = await crawlOf("/b");
    expect(failed.files).toEqual([]);
    expect(readdirSync(cwd)).toHaveLength(2);
    expect(await responsePaths(...first.files)).toEqual(["/a"]);
    expect(await responsePaths(...second.files)).toEqual(["/b"]);
  });

  test.for([
    { fault: "gets nothing", args: (origin) => [`${origin}/drop`] },
    { fault: "lacks its list of URLs", args: () => ["--url-file", "missing"] },
  ])("that $fault leaves the unfinished crawl that it would replace", async ({ args }) => {
    const origin = await site();
    const cwd = folder();
    const { unfinishedFiles } = await interruptedCrawl(origin, { output: join(cwd, "out.warc.gz") });
    await warcsmith([...CRAWL, "--force", ...args(origin)], { cwd });
    expect(readdirSync(cwd)).toEqual(["out.warc.gz.frontier", "out.warc.gz.open"]);
    expect(await responsePaths(...unfinishedFiles)).toEqual(["/a"]);
  });

  test("replaces the leftovers of a dead one, even with a damaged frontier", async () => {
    const cwd = folder({ "out.warc.gz.open": "left", "out.warc.gz.frontier": noise(5000) });
    const { status } = await warcsmith([...CRAWL, "--force", await site()], { cwd });
    expect(status).toBe(0);
    expect(readdirSync(cwd)).toEqual(["out.warc.gz"]);
  });

  test("that is resumed does not replace a file that has appeared since it began", async () => {
    const origin = await site();
    const output = join(folder(), "out.warc");
    await interruptedCrawl(origin, { output });
    writeFileSync(output, "good");
    const { files } = await startQuickCrawl({ seeds: [`${origin}/a`], output, resume: true, maxPages: 1 })
      .result;
    expect(textOf(output)).toBe("good");
    expect(await responsePaths(...files)).toEqual(["/a"]);
  });

  test("to a WACZ does not use up a file that has the name of its working archive", async () => {
    const cwd = folder({ "out.wacz.warc.gz": "good" });
    const { status } = await warcsmith([...CRAWL, await site(), "-o", "out.wacz"], { cwd });
    expect(status).toBe(2);
    expect(textOf(cwd, "out.wacz.warc.gz")).toBe("good");
  });
});

describe("a file that is still being written", () => {
  test.for([
    { name: "crawl", args: (origin) => [...CRAWL, origin] },
    { name: "crawl --resume", args: (origin) => [...CRAWL, origin, "--resume"] },
    { name: "fetch", args: (origin) => ["fetch", origin, "-o", "out.warc.gz"] },
    { name: "convert", args: () => ["convert", "in.warc", "-o", "out.warc.gz"] },
    { name: "repair", args: () => ["repair", "out.warc.gz.open", "-o", "out.warc.gz"] },
    { name: "cdx to its very name", args: () => ["cdx", "in.warc", "-o", "out.warc.gz.open"] },
  ])("is refused by $name, even with --force", async ({ args }) => {
    const cwd = folder({ "in.warc": page("a") });
    const writer = createWarc(join(cwd, "out.warc.gz"));
    await writer.write({ type: "resource", url: "urn:x:live", body: "live" });
    const { status, stderr } = await warcsmith([...args(await site()), "--force"], { cwd });
    await writer.close();
    expect(status).toBe(2);
    expect(stderr).toContain("a running program is still writing it");
    expect(readdirSync(cwd)).toEqual(["in.warc", "out.warc.gz"]);
    expect((await read(join(cwd, "out.warc.gz"))).records).toMatchObject([{ block: "live" }]);
  });

  test("is not truncated by resuming a dead crawl of the same name", async () => {
    const origin = await site();
    const output = join(folder(), "out.warc");
    await interruptedCrawl(origin, { output });
    rmSync(`${output}.open`);
    const writer = createWarc(output);
    await writer.write({ type: "resource", url: "urn:x:live", body: "live" });
    const resumed = startQuickCrawl({ seeds: [origin], output, resume: true });
    await expect(resumed.result).rejects.toMatchObject({ code: "output-refused" });
    await writer.close();
    expect((await read(output)).records).toMatchObject([{ block: "live" }]);
  });

  test("survives being deleted, and leaves alone the file that took its place", async () => {
    const path = join(folder(), "out.warc");
    const writer = createWarc(path);
    await writer.write({ type: "resource", url: "urn:x:live", body: "live" });
    rmSync(`${path}.open`);
    writeFileSync(`${path}.open`, "another's");
    await writer.close();
    expect((await read(path)).records).toMatchObject([{ block: "live" }]);
    expect(textOf(`${path}.open`)).toBe("another's");
  });
});

describe("when the archive cannot be written", () => {
  async function failingRecorder() {
    const writer = createWarc(new WritableStream({ write: () => Promise.reject(new Error("full")) }));
    const recorder = await startRecorder(writer);
    onTestFinished(() => recorder.close());
    return { writer, recorder };
  }

  test.for([
    { framing: "a length", answer: "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi" },
    {
      framing: "chunks",
      answer: "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
    },
    { framing: "no body", answer: "HTTP/1.1 204 No Content\r\n\r\n" },
  ])("an answer with $framing is not completed, and the proxy stops", async ({ answer }) => {
    const origin = await serve(({ socket }) => socket.end(answer));
    const { writer, recorder } = await failingRecorder();
    expect(await getThrough(recorder.url, origin)).toBe("ECONNRESET");
    expect(await writer.failed).toMatchObject({ code: "unwritable" });
    expect(await getThrough(recorder.url, origin)).toBe("ECONNREFUSED");
  });

  test("an answer that only the connection's end would complete is reset", async (context) => {
    const curl = onPath("curl");
    need(context, curl, "curl");
    const origin = await serve(({ socket }) => socket.end("HTTP/1.0 200 OK\r\n\r\nhi"));
    const { recorder } = await failingRecorder();
    const { stderr } = await run(curl, ["-sS", "--noproxy", "", "--proxy", recorder.url, origin]);
    expect(stderr).toContain("reset by peer");
  });

  test("recorder exits by itself, and every complete answer is in the file that it names", async () => {
    const origin = await site();
    const cwd = folder();
    const child = spawn("sh", onSmallDisk(["recorder", "-p", 0, "-o", "out.warc"]), { cwd });
    onTestFinished(() => child.kill());
    const closed = once(child, "close");
    let stderr = "";
    child.stderr.on("data", (chunk) => (stderr += chunk));
    await once(child.stderr, "data");
    const [proxyUrl] = /http:\/\/[\d.:]+/.exec(stderr);
    expect(await getThrough(proxyUrl, `${origin}/a`)).toBe(200);
    expect(await getThrough(proxyUrl, `${origin}/large`)).toBe("ECONNRESET");
    const [status] = await closed;
    expect(status).toBe(1);
    expect(stderr).toContain("recorded 1 response in out.warc.open");
    expect(stderr).toContain("cannot write");
    expect(await responsePaths(cwd, "out.warc.open")).toEqual(["/a"]);
  });

  test("a crawl stops, even at a sitemap, and can be resumed", async () => {
    const origin = await serve(({ url, headers }, reply) => {
      const padding = `<!--${"x".repeat(600_000)}-->`;
      reply.end(
        url === "/map" ? `<urlset>${padding}<url><loc>http://${headers.host}/a</loc></url></urlset>` : "a",
      );
    });
    const cwd = folder();
    const args = [...CRAWL, "--sitemap", `${origin}/map`, "-o", "out.warc", "--resume"];
    const { status, stderr } = await run("sh", onSmallDisk(args), { cwd });
    expect(status).toBe(1);
    expect(stderr).toContain("cannot write");
    await warcsmith(args, { cwd });
    expect(await responsePaths(cwd, "out.warc")).toEqual(["/map", "/a"]);
  });
});
