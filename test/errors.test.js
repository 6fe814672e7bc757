import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseSync, Visitor } from "rolldown/utils";
import { expect, test, vi } from "vitest";
import {
  compileFilter,
  convertWarc,
  createWacz,
  createWarc,
  readRecord,
  repairWarc,
  unpackWarc,
  WarcError,
  WarcsmithError,
} from "warcsmith";
import { buildUrlMap, exportTable, hostGraph, openUrlMap, queryArchives } from "warcsmith/analysis";
import { openStore, temporaryStore } from "warcsmith/archive";
import { crawl } from "warcsmith/capture";
import { serve } from "warcsmith/replay";
import { WarcsmithError as WebError } from "warcsmith/web";
import { file, folder, ROOT, serve as occupyPort, warcsmith } from "./support/system.js";

const NAMES_ANOTHER_PROGRAM = /\b(?:zstd|brew|export-credentials) /;
const SAMPLE = join(ROOT, "samples/sample.warc.gz");

async function failureOf(work) {
  try {
    await work();
  } catch (error) {
    return error;
  }
  throw new Error("it did not fail");
}

async function serveOnBusyPort() {
  const { port } = new URL(await occupyPort(() => undefined));
  await serve(openStore(folder()), { port: Number(port) });
}

async function withoutTemporaryFolder(work) {
  vi.stubEnv("TMPDIR", join(folder(), "absent"));
  try {
    await work();
  } finally {
    vi.unstubAllEnvs();
  }
}

async function useClosedStore() {
  const store = openStore(folder());
  await store.ingest("c", SAMPLE);
  const collection = await store.collection("c");
  store.close();
  await collection.search("water");
}

test.for([
  { code: "unreadable", also: WarcError, work: () => readRecord("absent.warc", { offset: 0 }) },
  { code: "invalid-option", also: RangeError, work: () => createWarc("a.warc", { compression: "rar" }) },
  { code: "invalid-argument", also: TypeError, work: () => readRecord(42, { offset: 0 }) },
  { code: "invalid-filter", also: SyntaxError, work: () => compileFilter("(") },
  { code: "output-exists", work: () => convertWarc(SAMPLE, file("")) },
  { code: "output-exists", work: () => exportTable("links", SAMPLE, file("", "links.csv")) },
  { code: "no-such-collection", work: () => openStore(folder()).collection("absent") },
  {
    code: "depth-without-links",
    work: async () => crawl({ seeds: [await occupyPort()], output: join(folder(), "a.warc"), maxDepth: 2 }),
  },
  { code: "query-failed", work: async () => (await queryArchives(SAMPLE, "SELECT nothing").next()).value },
  { code: "bad-index", work: () => openUrlMap(SAMPLE) },
  { code: "cannot-listen", work: serveOnBusyPort },
  { code: "invalid-option", work: () => serve(openStore(folder()), { port: 99_999 }) },
  { code: "store-unusable", work: () => openStore(join(file(""), "inside-a-file")).names() },
  { code: "io-failed", work: () => withoutTemporaryFolder(temporaryStore) },
  { code: "io-failed", work: () => withoutTemporaryFolder(() => hostGraph(SAMPLE, "hosts.gexf")) },
  { code: "closed", work: useClosedStore },
  { code: "invalid-argument", work: () => readRecord("a\0b", { offset: 0 }) },
  { code: "invalid-argument", work: () => readRecord(new URL("file://host/a.warc"), { offset: 0 }) },
  { code: "invalid-argument", work: () => compileFilter() },
  { code: "invalid-argument", work: () => createWarc() },
  { code: "invalid-argument", work: () => convertWarc(SAMPLE) },
  { code: "invalid-argument", work: () => repairWarc(SAMPLE) },
  { code: "invalid-argument", work: () => unpackWarc(SAMPLE) },
  { code: "invalid-argument", work: () => createWacz(SAMPLE) },
  { code: "invalid-argument", work: () => buildUrlMap(SAMPLE) },
])("a program can catch $code by type", async ({ code, also = Error, work }) => {
  const error = await failureOf(work);
  expect(error).toBeInstanceOf(WarcsmithError);
  expect(error).toBeInstanceOf(also);
  expect(error.code).toBe(code);
});

test("the base class takes in no other errors, and its subclasses stay apart", () => {
  expect(new RangeError("not ours")).not.toBeInstanceOf(WarcsmithError);
  expect(new WarcsmithError("internal", "ours")).not.toBeInstanceOf(WarcError);
});

test("an error from one build of the package is recognised by another", () => {
  expect(new WebError("internal", "from the browser build")).toBeInstanceOf(WarcsmithError);
});

test("the command adds the flag that the library's message leaves out", async () => {
  const output = file("");
  expect((await failureOf(() => convertWarc(SAMPLE, output))).message).toBe(`${output} already exists`);
  const { stderr } = await warcsmith(["convert", SAMPLE, "-o", output]);
  expect(stderr).toBe(`error: ${output} already exists; add --force to replace it\n`);
});

test("no text in the library names a flag of the command", () => {
  const flags = new Set(
    readFileSync(join(ROOT, "docs/reference/commands.md"), "utf8").match(/--[a-z][\w-]+/g),
  );
  const sources = readdirSync(join(ROOT, "src"), { recursive: true }).filter(
    (path) => path.endsWith(".ts") && !/^(?:cli|frontend)\b/.test(path),
  );
  const mentions = [];
  for (const path of sources) {
    // A flag after a space is in a sentence. One that starts a string is an argument for another program.
    const note = (text) => {
      if (NAMES_ANOTHER_PROGRAM.test(text)) return;
      for (const [, flag] of text.matchAll(/ (--[a-z][\w-]+)/g))
        if (flags.has(flag)) mentions.push(`${path}: ${text}`);
    };
    const { program } = parseSync(path, readFileSync(join(ROOT, "src", path), "utf8"));
    new Visitor({
      Literal: ({ value }) => note(String(value)),
      TemplateElement: ({ value }) => note(value.raw),
    }).visit(program);
  }
  expect(flags).toContain("--force");
  expect(mentions).toEqual([]);
});
