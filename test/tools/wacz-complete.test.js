// A WACZ has all of its inputs and all that its captures need for replay, or else says what it lacks.
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { cdxLines, createWacz, validateWarc } from "warcsmith";
import { gzip, join, page } from "../support/archives.js";
import { collect, read } from "../support/read.js";
import { BIN, folder, run, warcsmith } from "../support/system.js";
import { exchange, revisitOf } from "./wacz-support.js";

const PDF = { url: "http://example.com/a.pdf", payload: "the report", date: "2024-01-01T00:00:00Z" };
const JANUARY = join(exchange(PDF.url, PDF.payload), exchange("http://example.com/other", "other"));
const JUNE = revisitOf(PDF);
const archives = () => folder({ "january.warc": JANUARY, "june.warc": JUNE });

const contentsOf = async (path) => (await read(path)).records.map(({ type, url }) => `${type} ${url}`).sort();
const REVISIT_AND_ORIGINAL = [`response ${PDF.url}`, `revisit ${PDF.url}`];

describe("a revisit whose original is not in the package", () => {
  test("is reported by wacz, even with --quiet, and is an error for validate", async () => {
    const cwd = archives();
    const packed = await warcsmith(["wacz", "-q", "june.warc", "-o", "out.wacz"], { cwd });
    expect(packed.stderr).toContain("out.wacz cannot replay 1 revisit");
    const validated = await warcsmith(["validate", "out.wacz"], { cwd });
    expect(validated.stdout).toMatch(
      /^error: out.wacz#archive\/june.warc: offset 0: .*a\.pdf.*\[missing-original\]/,
    );
    expect(validated.status).toBe(1);
  });

  test("is refused with strict", async () => {
    const cwd = folder();
    await expect(createWacz(JUNE, `${cwd}/out.wacz`, { strict: true })).rejects.toMatchObject({
      code: "missing-original",
    });
    expect(readdirSync(cwd)).toEqual([]);
  });
});

const NO_NAME = { "WARC-Refers-To-Target-URI": null, "WARC-Refers-To-Date": null };
const NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisits/server-not-modified";
const elsewhere = (fields) => revisitOf(PDF, { url: "http://example.com/copy", fields });
const byIdAlone = (id, own) =>
  elsewhere({ ...NO_NAME, "WARC-Payload-Digest": null, "WARC-Refers-To": id, "WARC-Record-ID": own });

test.for([
  ["by digest alone", [elsewhere(NO_NAME)], 0],
  ["by URL and date alone", [elsewhere({ "WARC-Payload-Digest": null })], 0],
  ["as the latest success", [revisitOf(PDF, { fields: { ...NO_NAME, "WARC-Profile": NOT_MODIFIED } })], 0],
  [
    "through another revisit",
    [byIdAlone("<urn:x:1>", "<urn:x:2>"), elsewhere({ "WARC-Record-ID": "<urn:x:1>" })],
    0,
  ],
  ["through a cycle", [byIdAlone("<urn:x:1>", "<urn:x:2>"), byIdAlone("<urn:x:2>", "<urn:x:1>")], 2],
  ["of another version", [revisitOf({ ...PDF, payload: "a draft", date: "2023-01-01T00:00:00Z" })], 1],
])("an original that is named %s is judged by the revisit rules", async ([, revisits, missing]) => {
  const path = `${folder()}/out.wacz`;
  expect((await createWacz([join(revisits), JANUARY], path)).missingOriginals).toBe(missing);
  const findings = await collect(validateWarc(path, { headerValidation: false }));
  expect(findings.filter(({ code }) => code === "missing-original")).toHaveLength(missing);
});

test.for([
  ["a filter", ["january.warc", "june.warc", "--filter", 'WARC-Type == "revisit"']],
  ["--originals-from", ["june.warc", "--originals-from", "january.warc"]],
  ["--name and a filter", ["--name", "c", "--filter", 'WARC-Date =~ "2024-06.*" && :status == 200']],
  ["--name and a file", ["--name", "c", "june.warc"]],
])("with %s, a revisit brings its original and nothing else", async ([, args]) => {
  const cwd = archives();
  const options = { cwd, env: { ...process.env, WARCSMITH_STORE: `${cwd}/store` } };
  if (args.includes("--name"))
    await warcsmith(["ingest", "--name", "c", "january.warc", "june.warc"], options);
  const { stderr } = await warcsmith(["wacz", ...args, "-o", "out.wacz"], options);
  expect(stderr).toBe("packed 2 archives, with 2 captures and 0 pages, into out.wacz\n");
  expect(await contentsOf(`${cwd}/out.wacz`)).toEqual(REVISIT_AND_ORIGINAL);
});

test("a filter keeps the request of a POST, which the index needs", async () => {
  const post = exchange("http://example.com/api", "1", {
    method: "POST",
    type: "application/json",
    body: '{"q":"one"}',
  });
  const path = `${folder()}/out.wacz`;
  await createWacz(join(post, JANUARY), path, { filter: 'WARC-Type == "response"' });
  expect((await contentsOf(path)).filter((line) => line.startsWith("request"))).toEqual([
    "request http://example.com/api",
  ]);
  const lines = await collect(cdxLines(path, { format: "CDXJ", postAppend: true }));
  expect(lines.join("\n")).toContain('"method": "POST", "requestBody": "q=one"');
});

describe.for(["wacz", "dedupe"])("%s", (command) => {
  const output = command === "wacz" ? "out.wacz" : "out.warc";

  test.for(["missing.warc", "empty-folder", "notes.txt"])(
    "keeps a good output if it lacks the input %s",
    async (input) => {
      const cwd = folder({ "a.warc": JANUARY, "notes.txt": "not an archive", [output]: "good" });
      mkdirSync(`${cwd}/empty-folder`);
      const before = readdirSync(cwd);
      expect((await warcsmith([command, "a.warc", input, "-o", output, "--force"], { cwd })).status).toBe(1);
      expect(readFileSync(`${cwd}/${output}`, "utf8")).toBe("good");
      expect((await warcsmith([command, "a.warc", input, "-o", `new-${output}`], { cwd })).status).toBe(1);
      expect(readdirSync(cwd)).toEqual(before);
    },
  );

  test("takes more files than there are descriptors", async () => {
    // Every second file is gzipped as a whole, so that a WACZ needs a temporary copy of it.
    const files = Array.from({ length: 200 }, (_, number) => {
      const records = join(page(`a${number}`), page(`b${number}`));
      return [`${number}.warc`, number % 2 === 0 ? records : gzip(records)];
    });
    const path = `${folder()}/${output}`;
    const args = [process.execPath, BIN, command, folder(Object.fromEntries(files)), "-q", "-o", path];
    expect(await run("sh", ["-c", 'ulimit -n 64 && exec "$@"', "sh", ...args])).toMatchObject({
      status: 0,
      stderr: "",
    });
    expect((await read(path)).records).toHaveLength(400);
  });
});

test("an input without a sound record leaves no package", async () => {
  const cwd = folder({ "cut.warc.gz": gzip(page("a")).subarray(0, 150) });
  expect((await warcsmith(["wacz", "cut.warc.gz", "-o", "out.wacz"], { cwd })).status).toBe(1);
  expect(readdirSync(cwd)).toEqual(["cut.warc.gz"]);
});

test("standard input is packed", async () => {
  const cwd = folder();
  await warcsmith(["wacz", "-o", "out.wacz"], { cwd, input: page("a") });
  expect(await contentsOf(`${cwd}/out.wacz`)).toEqual(["resource http://example.com/a"]);
});
