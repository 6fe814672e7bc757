// What a local store refuses: copies under `inPlace`, the loss of originals, and an index that would lack a file.
import {
  appendFileSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test, vi } from "vitest";
import { createWacz } from "warcsmith";
import { flipped, gzip, httpBlock, join as bytes, noise } from "../support/archives.js";
import { capture, newStore, warcFile } from "../support/replay.js";
import { file, folder, warcsmith } from "../support/system.js";
import { expectCollection, twoFiles } from "./kill-cases.js";
import { ORIGINAL_URL, OTHER_HOST_URL, REVISIT_CASES, revisitOf, wordPage } from "./revisit-cases.js";

const IN_PLACE = { inPlace: true };
const NO_TEXT = { text: false };
const commandOn = (store, args, options) => warcsmith([...args, "--store", store.location], options);
const copiesIn = (store) => readdirSync(join(store.location, "c/files"));
const unseekableFile = () =>
  file(gzip(bytes(capture("http://c.test/1"), capture("http://c.test/2"))), "whole.warc.gz");

async function waczEntry() {
  const path = join(folder(), "a.wacz");
  await createWacz(warcFile([capture("http://a.test/")]), path);
  return `${path}#archive/a.warc.gz`;
}

describe("indexing in place", () => {
  test.for([
    {
      kind: "a URL",
      source: () => "http://user:secret@127.0.0.1/a.warc?key=secret",
      named: "http://127.0.0.1/a.warc;",
    },
    { kind: "bytes", source: () => capture("http://a.test/"), named: "a stream" },
    { kind: "the path of standard input", source: () => "/dev/stdin", named: "/dev/stdin" },
    { kind: "one archive of a WACZ", source: waczEntry, named: "a.wacz#archive/" },
  ])("refuses $kind before it adds anything", async ({ source, named }) => {
    const store = newStore();
    await expect(store.ingest("c", [...twoFiles(), await source()], IN_PLACE)).rejects.toMatchObject({
      code: "not-indexable-in-place",
      message: expect.stringContaining(named),
    });
    expect(await store.names()).toEqual([]);
  });

  test("takes a file: URL for its path", async () => {
    const store = newStore();
    await store.ingest(
      "c",
      twoFiles().map((path) => pathToFileURL(path)),
      IN_PLACE,
    );
    expect(copiesIn(store)).toEqual([]);
  });

  test("leaves out a file that is not seekable, and a run that allows copies completes the create", async () => {
    const store = newStore();
    const args = ["ingest", "--create", "--in-place", "--name", "c", unseekableFile(), ...twoFiles()];
    const refused = await commandOn(store, args);
    expect(refused.status).toBe(1);
    expect(refused.stderr).toMatch(
      /added 2 captures in 2 files.*left out \S+whole.warc.gz; add --copy-if-needed/s,
    );
    expect(copiesIn(store)).toEqual([]);
    const allowed = await commandOn(store, [...args, "--copy-if-needed"]);
    expect(allowed.status).toBe(0);
    expect(allowed.stderr).toContain("whole.warc.gz is not seekable");
    expect(copiesIn(store)).toEqual(["whole.warc.gz"]);
  });

  test("says that it copied standard input, if copies are allowed", async () => {
    const args = ["ingest", "--in-place", "--copy-if-needed", "--json", "--name", "c", "-"];
    const { stdout, stderr } = await commandOn(newStore(), args, { input: capture("http://a.test/") });
    expect(stderr).toContain("<stdin> cannot be indexed in place, so the store has a copy");
    expect(JSON.parse(stdout).isCopy).toBe(true);
  });
});

describe("verify and dropFile agree with replay", () => {
  test.for(REVISIT_CASES)("on $name", async ({ revisit, others, expected }) => {
    const store = newStore();
    await store.ingest("c", [warcFile([revisit], "revisit.warc"), warcFile(others, "others.warc")], NO_TEXT);
    const { problems } = await store.verify("c");
    const isReported = problems.some((problem) => problem.file.endsWith("revisit.warc"));
    expect(isReported).toBe(expected === undefined);
    const refusal = await store.dropFile("c", "others.warc").catch(({ code }) => code);
    expect(refusal).toBe(expected === undefined ? undefined : "originals-needed");
  });

  test("on a redirect, which needs no original", async () => {
    const store = newStore();
    const block = httpBlock("", ["Location: /new"], "HTTP/1.1 301 Moved");
    await store.ingest("c", warcFile([revisitOf(OTHER_HOST_URL, { id: "lost", block })]), NO_TEXT);
    expect((await store.verify("c")).problems).toEqual([]);
  });
});

test("a file is not dropped if a revisit would get an older page in place of its original", async () => {
  const store = newStore();
  const older = warcFile([
    wordPage("older", { year: "2019" }),
    revisitOf(ORIGINAL_URL, { notModified: true }),
  ]);
  await store.ingest("c", [older, warcFile([wordPage("newer")], "newer.warc")], NO_TEXT);
  await expect(store.dropFile("c", "newer.warc")).rejects.toMatchObject({ code: "originals-needed" });
});

test("the commands name the files that need a file, and call the collection incomplete without it", async () => {
  const store = newStore();
  const revisits = warcFile([revisitOf(OTHER_HOST_URL, { id: "right" })], "b.warc");
  await store.ingest("c", [warcFile([wordPage("right")], "a.warc"), revisits], NO_TEXT);
  const drop = ["drop", "--yes", "c", "--file", "a.warc"];
  expect(await commandOn(store, drop)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/in b\.warc need.*--force/),
  });
  expect((await commandOn(store, [...drop, "--force"])).status).toBe(0);
  const { status, lines } = await commandOn(store, ["verify", "c"]);
  expect(status).toBe(1);
  expect(lines[0]).toContain(`the revisit of "${OTHER_HOST_URL}" [missing-original]`);
  expect(lines[1]).toMatch(/^incomplete: 1 file/);
});

test.for([
  { kind: "unmodified page", names: () => ({ notModified: true }) },
  {
    kind: "lost record each",
    names: (i) => ({ id: `lost-${i}`, digest: `sha1:${String(i).padStart(40, "0")}` }),
  },
])("verify reads a fixed number of index rows for each revisit of one $kind", async ({ names }) => {
  async function rowsReadFor(count) {
    const store = newStore();
    const revisits = Array.from({ length: count }, (_, i) =>
      revisitOf(ORIGINAL_URL, { year: String(2021 + i), ...names(i) }),
    );
    await store.ingest("c", warcFile([wordPage("right"), ...revisits], "a.warc"), NO_TEXT);
    const page = vi.spyOn((await store.collection("c")).index, "page");
    await store.verify("c");
    return page.mock.settledResults.reduce((sum, { value }) => sum + value.length, 0);
  }
  expect(await rowsReadFor(800)).toBeLessThan(5 * (await rowsReadFor(200)));
});

describe("a file that has changed in place", () => {
  async function storeWithOriginal() {
    const store = newStore();
    const original = warcFile([wordPage("right")], "a.warc");
    await store.ingest(
      "c",
      [original, warcFile([revisitOf(OTHER_HOST_URL, { id: "right" })], "b.warc")],
      IN_PLACE,
    );
    return { store, original };
  }

  test("replaces its earlier self if it still has the originals", async () => {
    const { store, original } = await storeWithOriginal();
    appendFileSync(original, wordPage("later", { year: "2025" }));
    expect(await store.ingest("c", original, IN_PLACE)).toMatchObject([{ outcome: "replaced" }]);
    expect(await store.verify("c")).toMatchObject({ files: 2, problems: [] });
  });

  test("does not replace originals that it lacks, which can then be ingested from their new path", async () => {
    const { store, original } = await storeWithOriginal();
    renameSync(original, `${original}.old`);
    writeFileSync(original, wordPage("later", { year: "2025" }));
    await expect(store.ingest("c", original, IN_PLACE)).rejects.toMatchObject({
      code: "originals-needed",
      message: expect.stringContaining(" in b.warc need"),
    });
    await store.ingest("c", `${original}.old`, IN_PLACE);
    expect(await store.verify("c")).toMatchObject({ files: 3, problems: [] });
  });
});

describe("a reindex that cannot read a file", () => {
  const URLS = ["http://a.test/", "http://b.test/"];

  test("exits with 1 and keeps both indexes, unless it may skip the file", async () => {
    const store = newStore();
    const files = twoFiles();
    await store.ingest("c", files, IN_PLACE);
    renameSync(files[0], `${files[0]}.away`);
    expect(await commandOn(store, ["reindex", "c"])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/a\.warc: the file is gone.*the old index was kept/s),
    });
    renameSync(`${files[0]}.away`, files[0]);
    await expectCollection(store, URLS);
    rmSync(files[0]);
    expect((await commandOn(store, ["reindex", "c", "--skip-unreadable"])).status).toBe(1);
    expect(await (await store.collection("c")).search("tide")).toMatchObject({ total: 1 });
  });

  test("keeps the text index if the file goes after its captures were indexed", async () => {
    const store = newStore();
    const files = twoFiles();
    await store.ingest("c", files, IN_PLACE);
    const options = { onError: () => {}, onText: () => renameSync(files[0], `${files[0]}.away`) };
    await expect(store.reindex("c", options)).rejects.toThrow("the old text index was kept");
    renameSync(`${files[0]}.away`, files[0]);
    await expectCollection(store, URLS);
  });

  test("keeps the index if the file was damaged without a change of its time", async () => {
    const store = newStore();
    const path = warcFile(URLS.map((url) => capture(url, noise(500))));
    utimesSync(path, 1, 1);
    await store.ingest("c", path, IN_PLACE);
    writeFileSync(path, flipped(readFileSync(path), 300));
    utimesSync(path, 1, 1);
    await expect(store.reindex("c", { onDamage: () => {} })).rejects.toMatchObject({ code: "file-changed" });
    expect(await (await store.collection("c")).summary()).toMatchObject({ captures: 2 });
  });
});
