import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { unpackWarc } from "warcsmith";
import { chunked, flipped, gzip, httpBlock, join, record, response, revisit } from "../support/archives.js";
import { file, folder, warcsmith } from "../support/system.js";
import { written } from "../support/write.js";

function readManifest(path) {
  const lines = readFileSync(path, "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line));
}

const pathsInManifest = (path) => readManifest(path).map((line) => line.path);
const filesUnder = (path) =>
  readdirSync(path, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());

/** A resource record with a URL in UTF-8. */
const resource = (url, block = url, type = "text/html") =>
  record({
    url: Buffer.from(url).toString("latin1"),
    block: Buffer.from(block),
    fields: { "Content-Type": type },
  });

test("payloads are decoded, named after their URLs, and listed in the manifest", async () => {
  const fields = { "WARC-Payload-Digest": `sha1:${"A".repeat(32)}` };
  const headers = ["Content-Type: text/html", "Transfer-Encoding: chunked", "Content-Encoding: gzip"];
  const archive = join(
    response(httpBlock(chunked(gzip("hello")), headers), { fields }),
    resource("http://example.com/"),
    resource("http://example.com/a"),
    resource("http://example.com/a.html/b.css?v=1"),
    resource("http://example.com/caf%C3%A9"),
    resource("http://example.com:8080/.git/con"),
    resource("http://example.com/xhtml", "", "application/xhtml+xml"),
    revisit(httpBlock(), { fields }),
  );
  const output = `${folder()}/out`;
  expect(await warcsmith(["unpack", file(archive), "-o", output])).toMatchObject({ status: 0 });
  expect(pathsInManifest(`${output}/manifest.jsonl`)).toEqual([
    "example.com/index.html",
    "example.com/index~2.html",
    "example.com/a.html",
    "example.com/a~2.html/b@v=1.css",
    "example.com/café.html",
    "example.com_8080/%2Egit/_con.html",
    "example.com/xhtml.html",
    "example.com/index.html",
  ]);
  expect(readManifest(`${output}/manifest.jsonl`)[0]).toMatchObject({
    url: "http://example.com/",
    status: 200,
    mime: "text/html",
    size: 5,
    offset: 0,
  });
  expect(readFileSync(`${output}/example.com/index.html`, "utf8")).toBe("hello");
});

test("no URL escapes the folder, overwrites another's file, or fails", async () => {
  const separators = ["/", "/", "%2F", "%5C", "\\", "?", "#", ":"];
  const dots = ["..", ".", "%2e%2e"];
  const oddCharacters = ["%00", "%ff", "é", "\u202e", " "];
  const clashingNames = ["a", "A", "~2", "NUL", "manifest.jsonl"];
  const longParts = ["x".repeat(300), "😀".repeat(99), "/d".repeat(900)];
  const anyPart = fc.constantFrom(...separators, ...dots, ...oddCharacters, ...clashingNames, ...longParts);
  const anyStart = fc.constantFrom("http://", "http://h/", "file:///", "urn:", "/", "C:");
  const anyUrl = fc
    .tuple(anyStart, fc.array(anyPart, { maxLength: 8 }))
    .map(([start, parts]) => `${start}${parts.join("")}`.trim());

  const property = fc.asyncProperty(
    fc.array(anyUrl, { minLength: 1, maxLength: 40, size: "max" }),
    async (someUrls) => {
      const urls = [...someUrls, ...someUrls];
      const bodies = urls.map((_, index) => `body ${index}`);
      const parent = folder();
      const archive = join(urls.map((url, index) => resource(url, bodies[index])));
      const { manifest } = await unpackWarc(archive, `${parent}/out`);
      const paths = pathsInManifest(manifest);
      expect(paths.map((path) => readFileSync(`${parent}/out/${path}`, "utf8"))).toEqual(bodies);
      expect(readdirSync(parent)).toEqual(["out"]);
      // The one extra file is the manifest.
      expect(filesUnder(parent)).toHaveLength(urls.length + 1);
      for (const path of paths) {
        expect(path).not.toMatch(/(^|\/)\.|[\\:\p{C}]/u);
        expect(Buffer.byteLength(path)).toBeLessThanOrEqual(800);
      }
    },
  );
  await fc.assert(property, { numRuns: 25 });
});

test("a folder that is not empty needs --force, and even then no file is replaced and no link followed", async () => {
  const cwd = folder({ "a.warc": join(resource("http://link/x"), resource("http://real/x")) });
  mkdirSync(`${cwd}/outside`);
  mkdirSync(`${cwd}/out/real`, { recursive: true });
  symlinkSync("../outside", `${cwd}/out/link`);
  symlinkSync("../../outside/x", `${cwd}/out/real/x.html`);
  writeFileSync(`${cwd}/out/manifest.jsonl`, "mine");
  expect(await warcsmith(["unpack", "a.warc", "-o", "out"], { cwd })).toMatchObject({ status: 2 });
  expect(await warcsmith(["unpack", "a.warc", "-o", "out", "--force"], { cwd })).toMatchObject({ status: 0 });
  expect(readdirSync(`${cwd}/outside`)).toEqual([]);
  expect(readFileSync(`${cwd}/out/manifest.jsonl`, "utf8")).toBe("mine");
  expect(pathsInManifest(`${cwd}/out/manifest~2.jsonl`)).toEqual(["link~2/x.html", "real/x~2.html"]);
});

test("a folder that cannot be created is an error with a code", async () => {
  const underFile = `${file("")}/out`;
  await expect(unpackWarc(resource("http://a/"), underFile)).rejects.toMatchObject({ code: "io-failed" });
});

test("a body that cannot be decoded is reported, and saved as it is stored", async () => {
  const block = httpBlock(flipped(gzip("hello"), 19), ["Content-Encoding: gzip"]);
  const archive = file(join(response(block), resource("http://a/b")));
  const output = `${folder()}/out`;
  expect(await warcsmith(["unpack", archive, "-o", output])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("[bad-coding]"),
  });
  const [undecodable, next] = readManifest(`${output}/manifest.jsonl`);
  expect(undecodable.error).toBe("bad-coding");
  expect(readFileSync(`${output}/${undecodable.path}`)).toEqual(block);
  expect(next.path).toBe("a/b.html");
  expect(filesUnder(output)).toHaveLength(3);
});

describe("a segmented record", () => {
  const body = "x".repeat(800);
  const segmented = () =>
    written([{ type: "response", url: "http://a/b.txt", http: { status: 200 }, body }], "a.warc", {
      segmentSize: 200,
    });

  test("is joined", async () => {
    const output = folder();
    await unpackWarc(await segmented(), output);
    expect(readFileSync(`${output}/a/b.txt`, "utf8")).toBe(body);
  });

  test("is reported if its last segment is missing", async () => {
    const bytes = readFileSync(await segmented());
    const withoutLast = bytes.subarray(0, bytes.lastIndexOf("WARC/1.1"));
    await expect(unpackWarc(withoutLast, folder())).rejects.toMatchObject({ code: "incomplete-segments" });
  });
});
