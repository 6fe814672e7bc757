// An output of several files appears whole or not at all.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { describe, expect, test, vi } from "vitest";
import { hostGraph, pageGraph } from "warcsmith/analysis";
import { join, noise, record } from "../support/archives.js";
import { newBucket } from "../support/services.js";
import { BIN, file, folder, serve, warcsmith } from "../support/system.js";
import { GOOD, pageMembers, snapshot } from "./output-commands.js";

const NEWER = join(pageMembers("newer.example", 5));
const HOST_FILES = ["edges.txt", "ranks.txt", "vertices.txt"];

describe("a local graph", () => {
  test("that is replaced loses the files of its earlier format, and no others", async () => {
    const output = folder({ "notes.txt": "mine" });
    await hostGraph(GOOD, output, { format: "csv" });
    await hostGraph(NEWER, output, { format: "gexf", overwrite: true });
    expect(readdirSync(output)).toEqual([...HOST_FILES, "graph.gexf", "notes.txt"].sort());
    expect(readFileSync(`${output}/vertices.txt`, "utf8")).toContain("example.newer");
  });

  test("keeps an earlier format only while that shows the same graph, even in its weights", async () => {
    const output = folder();
    await hostGraph(GOOD, output, { format: "gexf" });
    await hostGraph(GOOD, output, { overwrite: true });
    expect(readdirSync(output)).toContain("graph.gexf");
    await hostGraph(join(pageMembers("good.example", 4)), output, { overwrite: true });
    expect(readdirSync(output)).toEqual(HOST_FILES);
  });

  test("leaves the user's own nodes.csv in a folder that had no graph", async () => {
    const output = folder({ "nodes.csv": "mine" });
    await pageGraph(GOOD, output, { overwrite: true });
    expect(readdirSync(output)).toEqual(["links.tsv", "nodes.csv", "urls.map"]);
  });

  test("replaces nothing if one of its names is taken during the run", async () => {
    const output = folder();
    await hostGraph(GOOD, output);
    const before = snapshot(output);
    const onWarning = () => mkdirSync(`${output}/graph.gexf`, { recursive: true });
    const withQuirk = record({ eol: "\n" });
    const replacing = hostGraph([NEWER, withQuirk], output, { format: "gexf", overwrite: true, onWarning });
    await expect(replacing).rejects.toMatchObject({ code: "output-refused" });
    expect(snapshot(output)).toEqual({ ...before, "graph.gexf": "not a file" });
  });
});

/** Puts a proxy in front of the S3 server, which denies the chosen requests with an error that is not worth retrying. */
async function denyAccess(isDenied) {
  const s3Origin = process.env.AWS_ENDPOINT_URL;
  const proxyOrigin = await serve((request, response) => {
    if (isDenied(request)) {
      request
        .resume()
        .on("end", () => response.writeHead(403).end("<Error><Code>AccessDenied</Code></Error>"));
      return;
    }
    const { method, headers, url } = request;
    const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    request.pipe(httpRequest(s3Origin + url, { method, headers }, relay));
  });
  vi.stubEnv("AWS_ENDPOINT_URL", proxyOrigin);
}

describe("a graph in S3", () => {
  async function contentsOf(bucket) {
    const entries = [];
    for (const key of await bucket.keys()) entries.push([key, String(await bucket.get(key))]);
    return Object.fromEntries(entries);
  }

  const replace = (bucket) => warcsmith(["graph", "hosts", file(NEWER), "-o", `${bucket.url}/g`, "--force"]);
  const refuse = (refusedMethod, name) =>
    denyAccess(({ method, url }) => method === refusedMethod && url.includes(name));

  test("that is replaced loses the files of its earlier format", async (context) => {
    const bucket = await newBucket(context);
    await hostGraph(GOOD, `${bucket.url}/g`, { format: "csv" });
    expect(await replace(bucket)).toMatchObject({ status: 0 });
    expect(await bucket.keys()).toEqual(HOST_FILES.map((name) => `g/${name}`));
    expect(String(await bucket.get("g/vertices.txt"))).toContain("example.newer");
  });

  test.for([
    ["PUT", "ranks.txt"],
    ["DELETE", "nodes.csv"],
  ])("is restored if the %s of %s is refused", async ([method, name], context) => {
    const bucket = await newBucket(context);
    await hostGraph(GOOD, `${bucket.url}/g`, { format: "csv" });
    const before = await contentsOf(bucket);
    await refuse(method, name);
    expect(await replace(bucket)).toMatchObject({ status: 1 });
    expect(await contentsOf(bucket)).toEqual(before);
  });

  test("that is new leaves nothing if its last object is refused", async (context) => {
    const bucket = await newBucket(context);
    await refuse("PUT", "ranks.txt");
    expect(await replace(bucket)).toMatchObject({ status: 1 });
    expect(await bucket.keys()).toEqual([]);
  });

  test("that cannot be restored is marked as unfinished, and its earlier files are kept", async (context) => {
    const bucket = await newBucket(context);
    const graph = `${bucket.url}/g`;
    await pageGraph(GOOD, graph);
    const earlierMap = await bucket.get("g/urls.map");
    let isDown = false;
    await denyAccess(({ method, url }) => {
      isDown ||= method === "PUT" && url.includes("links.tsv");
      return isDown && method === "PUT";
    });
    const env = { ...process.env, TMPDIR: folder() };
    const { stderr } = await warcsmith(["graph", "pages", file(NEWER), "-o", graph, "--force"], { env });
    const [, backup] = /its earlier files are in (\S+)/.exec(stderr);
    expect(readFileSync(`${backup}/urls.map`)).toEqual(earlierMap);
    const cwd = folder({ "sites.csv": "1,http://good.example/\n" });
    const sites = await warcsmith(
      ["graph", "sites", "--graph", graph, "--prefixes", "sites.csv", "-o", "e.csv"],
      { cwd },
    );
    expect(sites.stderr).toContain("has not finished replacing");
  });
});

describe("unpack", () => {
  /** Starts unpacking from a pipe that stays open, and waits until a file has been saved. */
  async function startUnpacking(output) {
    const child = spawn(process.execPath, [BIN, "unpack", "-", "-o", output, "--force"]);
    child.stdin.on("error", () => {});
    child.stdin.write(join(record({ url: "http://a/b.txt", block: "b" }), record({ block: noise(1 << 20) })));
    await vi.waitUntil(() => existsSync(`${output}/a/b.txt`), { timeout: 30_000 });
    return child;
  }

  test("that is interrupted removes its own files, and no others", async () => {
    const output = folder();
    const child = await startUnpacking(output);
    writeFileSync(`${output}/a/mine`, "mine");
    child.kill("SIGINT");
    await once(child, "close");
    expect(snapshot(output)).toEqual({ a: "not a file", "a/mine": "mine" });
  });

  test("that is killed leaves its manifest marked as unfinished", async () => {
    const output = folder();
    const child = await startUnpacking(output);
    child.kill("SIGKILL");
    await once(child, "close");
    expect(readdirSync(output).filter((name) => name.startsWith("manifest"))).toEqual([
      "manifest.jsonl.open",
    ]);
  });
});
