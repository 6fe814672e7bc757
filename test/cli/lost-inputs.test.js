// A run that lacks an input leaves no result and replaces none. Damage that was skipped still gives a result.
import { appendFileSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { unpackWarc } from "warcsmith";
import { buildUrlMap, exportTable, hostGraph, pageGraph, queryArchives, runJob } from "warcsmith/analysis";
import { flipped, join, noise, record } from "../support/archives.js";
import { collect } from "../support/read.js";
import { newBucket } from "../support/services.js";
import { folder, serve, warcsmith } from "../support/system.js";
import { COMMANDS, GOOD, JOB, pageMembers, snapshot } from "./output-commands.js";

const OTHER_MEMBERS = pageMembers("second.example");
const OTHER = join(OTHER_MEMBERS);

function workspace() {
  const cwd = folder({
    "good.warc.gz": GOOD,
    "other.warc.gz": OTHER,
    "damaged.warc.gz": join(OTHER_MEMBERS[0], flipped(OTHER_MEMBERS[1], 60), OTHER_MEMBERS[2]),
    "stub.warc.gz": GOOD.subarray(0, 30),
    "job.mjs": JOB,
  });
  mkdirSync(`${cwd}/empty`);
  // File permissions do not stop root, but nobody can open a link to itself.
  symlinkSync("loop.warc", `${cwd}/loop.warc`);
  return cwd;
}

/** Serves `/cut`, which breaks off half way and cannot be resumed. Everything else is not found. */
function failingServer(bytes = OTHER) {
  return serve((request, response) => {
    if (request.url !== "/cut") return response.writeHead(404).end();
    response.writeHead(200, { "Content-Length": bytes.length });
    return response.write(bytes.subarray(0, bytes.length / 2), () => response.destroy());
  });
}

/** `named` is the part of the message that identifies the input. */
const LOSSES = [
  { inputs: () => ["other.warc.gz", "missing.warc"], named: "missing.warc" },
  { inputs: () => ["loop.warc", "other.warc.gz"], named: "loop.warc" },
  { inputs: () => ["other.warc.gz", "empty"], named: "empty" },
  { inputs: (origin) => ["other.warc.gz", `${origin}/gone`], named: "/gone" },
  { inputs: (origin) => ["other.warc.gz", `${origin}/cut`], named: "/cut" },
  { inputs: () => ["stub.warc.gz"], named: "stub.warc.gz" },
];

async function expectNothingWritten(args, cwd, named) {
  const before = snapshot(cwd);
  const { status, stderr } = await warcsmith(args, { cwd });
  expect(stderr, args.join(" ")).toContain("nothing was written");
  expect(stderr).toContain(named);
  expect(status).toBe(1);
  expect(snapshot(cwd)).toEqual(before);
}

describe.each(COMMANDS)(
  "$title",
  ({ args, output, isFolder, isLocalOnly, readsCollections, readsInRanges }) => {
    test("with a lost input, makes no output and replaces none", async () => {
      const cwd = workspace();
      const origin = await failingServer();
      await expectNothingWritten(
        [...args, "good.warc.gz", "missing.warc", "-o", output],
        cwd,
        "missing.warc",
      );
      const earlier = await warcsmith([...args, "good.warc.gz", "-o", output], { cwd });
      expect(earlier.status, earlier.stderr).toBe(0);
      for (const { inputs, named } of LOSSES)
        await expectNothingWritten([...args, ...inputs(origin), "-o", output, "--force"], cwd, named);
    });

    test("with damage that is skipped, writes the rest", async () => {
      const cwd = workspace();
      const { status, stderr } = await warcsmith([...args, "damaged.warc.gz", "-o", output], { cwd });
      expect(stderr).not.toContain("nothing was written");
      expect(status).toBe(1);
      expect(existsSync(`${cwd}/${output}`)).toBe(true);
    });

    if (readsCollections)
      test("with a changed file of a collection, makes no output", async () => {
        const cwd = workspace();
        const collection = await collectionWithChangedFile(cwd);
        await expectNothingWritten([...args, ...collection, "-o", output], cwd, "other.warc.gz");
      });

    if (readsInRanges)
      test("with a lost input on threads, makes no output", async () => {
        const cwd = workspace();
        const large = Array.from({ length: 18 }, () => record({ block: noise(1 << 20) }));
        const inputs = [
          `${folder({ "large.warc": join(large) })}/large.warc`,
          "missing.warc",
          "good.warc.gz",
        ];
        await expectNothingWritten([...args, ...inputs, "-j", "2", "-o", output], cwd, "missing.warc");
      });

    if (!isLocalOnly)
      test("with a lost input, leaves an output in S3 as it was", async (context) => {
        const bucket = await newBucket(context);
        const key = isFolder ? `${output}/${output === "pages" ? "links.tsv" : "edges.txt"}` : output;
        await bucket.put(key, "precious");
        const inputs = ["good.warc.gz", `${bucket.url}/missing.warc`];
        await expectNothingWritten(
          [...args, ...inputs, "-o", `${bucket.url}/${output}`, "--force"],
          workspace(),
          "missing.warc",
        );
        expect(await bucket.keys()).toEqual([key]);
        expect(String(await bucket.get(key))).toBe("precious");
      });
  },
);

/** Indexes two files where they are, changes one, and returns the flags that name the collection. */
async function collectionWithChangedFile(cwd) {
  const flags = ["--store", `${folder()}/store`, "--name", "c"];
  const ingest = await warcsmith(
    ["ingest", ...flags, "--create", "--in-place", "good.warc.gz", "other.warc.gz"],
    { cwd },
  );
  expect(ingest.status, ingest.stderr).toBe(0);
  appendFileSync(`${cwd}/other.warc.gz`, GOOD);
  return flags;
}

test.each([
  ["audit", "-o", "out"],
  ["screenshot", "-o", "out"],
  ["screenshot", "--png", "pictures"],
])("%s %s with a changed file of a collection replaces nothing", async (...args) => {
  const cwd = workspace();
  writeFileSync(`${cwd}/out`, "precious");
  const collection = await collectionWithChangedFile(cwd);
  await expectNothingWritten([...args, ...collection, "--force"], cwd, "other.warc.gz");
});

test("screenshot with a missing file makes no output", async () => {
  const args = ["screenshot", "good.warc.gz", "missing.warc", "-o", "out.warc", "--png", "pictures"];
  await expectNothingWritten(args, workspace(), "missing.warc");
});

test("extract makes no output if one of its offsets is wrong", async () => {
  await expectNothingWritten(["extract", "good.warc.gz", "0", "999999", "-o", "out"], workspace(), "999999");
});

test.each([["extract", "0"], ["ls"], ["unpack"]])(
  "%s makes no output if a URL fails inside a large record",
  async (command, ...rest) => {
    const origin = await failingServer(record({ block: noise(40 << 20) }));
    await expectNothingWritten([command, `${origin}/cut`, ...rest, "-o", "out"], workspace(), "/cut");
  },
);

test("a query that fails after its first rows makes no output", async () => {
  const cwd = folder();
  const query = "SELECT CASE WHEN i < 500000 THEN i ELSE error('too far') END FROM range(600000) t(i)";
  const { status, stderr } = await warcsmith(["sql", query, "-o", "out.csv"], { cwd });
  expect(stderr).toContain("too far");
  expect(status).not.toBe(0);
  expect(snapshot(cwd)).toEqual({});
});

describe("on standard output", () => {
  test("the rows of the other inputs are printed", async () => {
    const { status, lines } = await warcsmith(["export", "links", "missing.warc", "good.warc.gz"], {
      cwd: workspace(),
    });
    expect(status).toBe(1);
    expect(lines).toHaveLength(1 + 6);
  });

  test("Parquet gets no footer", async () => {
    const args = ["export", "links", "good.warc.gz", "missing.warc", "--format", "parquet"];
    const { status, stdout } = await warcsmith(args, { cwd: workspace() });
    expect(status).toBe(1);
    expect(stdout).not.toMatch(/.PAR1$/s);
  });
});

describe("in a program with onError", () => {
  test.each([
    ["exportTable", (inputs, cwd, options) => exportTable("links", inputs, `${cwd}/out.csv`, options)],
    ["runJob", (inputs, cwd, options) => runJob(`${cwd}/job.mjs`, inputs, `${cwd}/out.csv`, options)],
    ["pageGraph", (inputs, cwd, options) => pageGraph(inputs, `${cwd}/out`, options)],
    ["hostGraph", (inputs, cwd, options) => hostGraph(inputs, `${cwd}/out.gexf`, options)],
    ["buildUrlMap", (inputs, cwd, options) => buildUrlMap(inputs, `${cwd}/out.map`, options)],
    ["unpackWarc", (inputs, cwd, options) => unpackWarc(inputs, `${cwd}/out`, options)],
  ])("%s reports each lost input, throws, and leaves nothing", async (_, call) => {
    const cwd = workspace();
    rmSync(`${cwd}/other.warc.gz`);
    const before = snapshot(cwd);
    const inputs = ["missing.warc", "good.warc.gz", "other.warc.gz"].map((name) => `${cwd}/${name}`);
    const reported = [];
    const onError = ({ file }) => reported.push(file);
    await expect(call(inputs, cwd, { onError })).rejects.toMatchObject({ code: "inputs-unreadable" });
    expect(reported).toEqual([inputs[0], inputs[2]]);
    expect(snapshot(cwd)).toEqual(before);
  });

  test("queryArchives gives the rows of the other inputs", async () => {
    const cwd = workspace();
    const inputs = [`${cwd}/missing.warc`, `${cwd}/good.warc.gz`];
    const rows = queryArchives("SELECT count(*) AS n FROM pages", inputs, { onError() {} });
    expect(await collect(rows)).toEqual([{ n: 3 }]);
  });
});

describe("the report of validate", () => {
  test("is not written if an input is lost", async () => {
    const cwd = workspace();
    writeFileSync(`${cwd}/report.txt`, "precious");
    const origin = await failingServer();
    for (const { inputs, named } of LOSSES.filter((loss) => loss.named !== "stub.warc.gz"))
      await expectNothingWritten(["validate", ...inputs(origin), "-o", "report.txt", "--force"], cwd, named);
  });

  test("is written for a file that is nothing but damage", async () => {
    const cwd = workspace();
    await warcsmith(["validate", "stub.warc.gz", "-o", "report.txt"], { cwd });
    expect(snapshot(cwd)["report.txt"]).toContain("[truncated]");
  });
});

describe.each([
  ...COMMANDS.filter(({ args }) => args[0] !== "unpack"),
  { title: "convert", args: ["convert"], output: "out.warc.gz" },
  { title: "convert --max-size", args: ["convert", "--max-size", "1MB"], output: "out.warc.gz" },
  { title: "filter", args: ["filter", ":status == 200"], output: "out.warc.gz" },
  { title: "dedupe", args: ["dedupe"], output: "out.warc.gz" },
  { title: "repair", args: ["repair"], output: "out.warc.gz" },
  { title: "wacz", args: ["wacz"], output: "out.wacz" },
])("$title", ({ args, output }) => {
  test("with only an empty input, replaces nothing", async () => {
    const cwd = folder({ "good.warc.gz": GOOD, "zero.warc.gz": "", "job.mjs": JOB });
    const earlier = await warcsmith([...args, "good.warc.gz", "-o", output], { cwd });
    expect(earlier.status, earlier.stderr).toBe(0);
    const rerun = [...args, "zero.warc.gz", "-o", output, "--force", "--quiet"];
    await expectNothingWritten(rerun, cwd, "no input holds a record");
  });
});

test("an empty input among others, or without --force, still gives an output", async () => {
  const cwd = folder({ "good.warc.gz": GOOD, "zero.warc.gz": "" });
  const alone = await warcsmith(["convert", "zero.warc.gz", "-o", "out.warc.gz"], { cwd });
  expect(alone.stderr).toContain("wrote 0 records");
  expect(alone.status).toBe(0);
  const both = await warcsmith(["convert", "zero.warc.gz", "good.warc.gz", "-o", "out.warc.gz", "--force"], {
    cwd,
  });
  expect(both.stderr).toContain("wrote 3 records");
  expect(both.status).toBe(0);
});
