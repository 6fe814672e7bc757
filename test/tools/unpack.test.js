import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { unpackWarc } from "warcsmith";
import { chunked, flipped, gzip, httpBlock, join, record, response, revisit } from "../support/archives.js";
import { file, folder, warcsmith } from "../support/system.js";
import { written } from "../support/write.js";

const manifestOf = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const filesUnder = (path) =>
  readdirSync(path, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
const resource = (url, block = url) =>
  record({
    url: Buffer.from(url).toString("latin1"),
    block: Buffer.from(block),
    fields: { "Content-Type": "text/html" },
  });

test("payloads are decoded, named after their URLs, and listed", async () => {
  const digest = { "WARC-Payload-Digest": `sha1:${"A".repeat(32)}` };
  const encoded = response(
    httpBlock(chunked(gzip("hello")), [
      "Content-Type: text/html",
      "Transfer-Encoding: chunked",
      "Content-Encoding: gzip",
    ]),
    { fields: digest },
  );
  const urls = ["/", "/a", "/a.html/b.css?v=1", "/caf%C3%A9", ":8080/.git/con"].map(
    (rest) => `http://example.com${rest}`,
  );
  const out = `${folder()}/out`;
  expect(
    (
      await warcsmith([
        "unpack",
        file(
          join(
            encoded,
            urls.map((url) => resource(url)),
            revisit(httpBlock(), { fields: digest }),
          ),
        ),
        "-o",
        out,
      ])
    ).status,
  ).toBe(0);
  const manifest = manifestOf(`${out}/manifest.jsonl`);
  expect(manifest.map(({ path }) => path.replace("example.com", ""))).toEqual([
    "/index.html",
    "/index~2.html",
    "/a.html",
    "/a~2.html/b@v=1.css",
    "/café.html",
    "_8080/%2Egit/_con.html",
    "/index.html",
  ]);
  expect(manifest[0]).toMatchObject({
    url: "http://example.com/",
    status: 200,
    mime: "text/html",
    size: 5,
    offset: 0,
  });
  expect(readFileSync(`${out}/example.com/index.html`, "utf8")).toBe("hello");
});

test("no URL escapes the folder, overwrites another's file, or fails", () => {
  const piece = fc.constantFrom(
    "/",
    "/",
    "..",
    ".",
    "%2e%2e",
    "%2F",
    "%5C",
    "\\",
    "%00",
    "%ff",
    "?",
    "#",
    ":",
    "a",
    "A",
    "~2",
    "é",
    "\u202e",
    " ",
    "NUL",
    "manifest.jsonl",
    "x".repeat(300),
    "😀".repeat(99),
    "/d".repeat(900),
  );
  const url = fc
    .tuple(
      fc.constantFrom("http://", "http://h/", "file:///", "urn:", "/", "C:"),
      fc.array(piece, { maxLength: 8 }),
    )
    .map(([start, rest]) => `${start}${rest.join("")}`.trim());
  const property = fc.asyncProperty(
    fc.array(url, { minLength: 1, maxLength: 40, size: "max" }),
    async (urls) => {
      const parent = folder();
      const twice = [...urls, ...urls];
      const { manifest } = await unpackWarc(
        join(twice.map((one, i) => resource(one, `${i}`))),
        `${parent}/out`,
      );
      const paths = manifestOf(manifest).map(({ path }) => path);
      expect(paths.map((path) => readFileSync(`${parent}/out/${path}`, "utf8"))).toEqual(
        twice.map((_, i) => `${i}`),
      );
      expect(readdirSync(parent)).toEqual(["out"]);
      expect(filesUnder(parent).length).toEqual(twice.length + 1);
      expect(
        paths.filter((path) => /(^|\/)\.|[\\:\p{C}]/u.test(path) || Buffer.byteLength(path) > 800),
      ).toEqual([]);
    },
  );
  return fc.assert(property, { numRuns: 25 });
});

test("a folder that is in use needs --force, and even then nothing in it is replaced or followed", async () => {
  const cwd = folder({ "a.warc": join(resource("http://link/x"), resource("http://real/x")) });
  for (const path of ["outside", "out/real"]) mkdirSync(`${cwd}/${path}`, { recursive: true });
  symlinkSync("../outside", `${cwd}/out/link`);
  symlinkSync("../../outside/x", `${cwd}/out/real/x.html`);
  writeFileSync(`${cwd}/out/manifest.jsonl`, "mine");
  expect((await warcsmith(["unpack", "a.warc", "-o", "out"], { cwd })).status).toBe(2);
  expect((await warcsmith(["unpack", "a.warc", "-o", "out", "--force"], { cwd })).status).toBe(0);
  expect(readdirSync(`${cwd}/outside`)).toEqual([]);
  expect(readFileSync(`${cwd}/out/manifest.jsonl`, "utf8")).toBe("mine");
  expect(manifestOf(`${cwd}/out/manifest~2.jsonl`).map(({ path }) => path)).toEqual([
    "link~2/x.html",
    "real/x~2.html",
  ]);
});

test("a body that cannot be decoded is reported, and saved as it is stored", async () => {
  const block = httpBlock(flipped(gzip("hello"), 19), ["Content-Encoding: gzip"]);
  const out = `${folder()}/out`;
  expect(
    await warcsmith(["unpack", file(join(response(block), resource("http://a/b"))), "-o", out]),
  ).toMatchObject({ status: 1, stderr: expect.stringContaining("[bad-coding]") });
  const [first, second] = manifestOf(`${out}/manifest.jsonl`);
  expect(first.error).toBe("bad-coding");
  expect(readFileSync(`${out}/${first.path}`)).toEqual(block);
  expect(second.path).toBe("a/b.html");
  expect(filesUnder(out)).toHaveLength(3);
});

test("segments are joined, and an incomplete set is reported", async () => {
  const path = await written(
    [{ type: "response", url: "http://a/b.txt", http: { status: 200 }, body: "x".repeat(800) }],
    "a.warc",
    { segmentSize: 200 },
  );
  const where = folder();
  await unpackWarc(path, `${where}/whole`);
  expect(readFileSync(`${where}/whole/a/b.txt`, "utf8")).toBe("x".repeat(800));
  const bytes = readFileSync(path);
  await expect(
    unpackWarc(bytes.subarray(0, bytes.lastIndexOf("WARC/1.1")), `${where}/part`),
  ).rejects.toMatchObject({ code: "incomplete-segments" });
});
