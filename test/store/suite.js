// The tests that every kind of store has to pass. Each kind runs them with a function that makes an empty store.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { convertWarc, createWacz } from "warcsmith";
import { EVERYTHING } from "../../src/store/capture.js";
import { arcHeader, arcRecord, flipped, gzip, httpBlock, join as bytes, noise } from "../support/archives.js";
import { collect } from "../support/read.js";
import { capture, replaying, warcFile } from "../support/replay.js";
import { file, folder } from "../support/system.js";
import {
  OTHER_HOST_URL,
  revisitOf,
  wordFoundByReplay,
  wordPage,
  wordsFoundBySearch,
} from "./revisit-cases.js";
import { safeguardSuite } from "./safeguards.js";

const HOME = "http://example.com/";
const urlsIn = async (store, ...query) =>
  (await collect((await store.collection("c")).captures(...query))).map(({ url }) => url);

async function contents(store) {
  const collection = await store.collection("c");
  const read = async (row) => (await collection.record(row)).content.text();
  return Promise.all((await collect(collection.captures())).map(read));
}

export function storeSuite(newStore) {
  safeguardSuite(newStore);

  describe("a file", () => {
    test("is recognised by its content, and two with the same name are both kept", async (context) => {
      const store = await newStore(context);
      const first = warcFile([capture(`${HOME}one`, "one")]);
      const second = warcFile([capture(`${HOME}two`, "two")]);
      const outcomes = await store.ingest("c", [first, second, file(readFileSync(first), "copy.gz"), first]);
      expect(outcomes.map(({ outcome }) => outcome)).toEqual(["added", "added", "known", "known"]);
      expect(new Set(outcomes.map(({ name }) => name)).size).toBe(2);
      expect(await store.ingest("c", second)).toMatchObject([{ outcome: "known", captures: 0 }]);
      for (const path of [first, second]) rmSync(path);
      expect(await contents(store)).toEqual(["one", "two"]);
      expect(await store.verify("c")).toMatchObject({ files: 2, problems: [] });
    });

    test("may be ARC, WACZ, zstd, compressed whole, segmented or oddly named", async (context) => {
      const store = await newStore(context);
      const where = folder();
      await createWacz(warcFile([capture(`${HOME}2`, "wacz")]), join(where, "a.wacz"));
      await convertWarc(warcFile([capture(`${HOME}3`, "zstd")]), join(where, "a.warc.zst"));
      const long = noise(3000).toString("hex");
      const segments = await convertWarc(warcFile([capture(`${HOME}6`, long)]), join(where, "s.warc"), {
        segmentSize: 2000,
        maxFileSize: 2500,
      });
      const whole = file(
        gzip(bytes(capture(`${HOME}4`, "whole"), capture(`${HOME}5`, "gzip"))),
        'ü "#\t%41.warc.gz',
      );
      const arc = file(bytes(arcHeader(), arcRecord(`${HOME}1`, httpBlock("arc"))), "a.arc");
      const outcomes = await store.ingest("c", [
        arc,
        join(where, "a.wacz"),
        join(where, "a.warc.zst"),
        whole,
        ...segments.files,
      ]);
      expect(segments.files.length).toBeGreaterThan(2);
      expect(outcomes[3].outcome).toBe("converted");
      expect(await store.ingest("c", whole)).toMatchObject([{ outcome: "known" }]);
      const expected = ["arc", "wacz", "zstd", "whole", "gzip", long];
      expect(await contents(store)).toEqual(expected);
      expect(await store.reindex("c")).toMatchObject({ captures: 6 });
      expect(await contents(store)).toEqual(expected);
    });

    test("that is damaged gives its sound records, but is refused without onDamage", async (context) => {
      const store = await newStore(context);
      const members = ["a", "b", "c"].map((name) => gzip(capture(HOME + name)));
      const path = file(bytes(members[0], flipped(members[1], 40), members[2]));
      await store.ingest("c", warcFile([capture(HOME)]));
      await expect(store.ingest("c", path)).rejects.toMatchObject({ file: path, offset: members[0].length });
      expect(await urlsIn(store)).toEqual([HOME]);
      const damage = [];
      await store.ingest("c", path, { onDamage: (problem) => damage.push(problem) });
      expect(damage).toMatchObject([
        { file: path, offset: members[0].length, end: members[0].length + members[1].length },
      ]);
      expect(await urlsIn(store)).toEqual([HOME, `${HOME}a`, `${HOME}c`]);
    });
  });

  test("a file that is dropped takes its captures and its tallies with it", async (context) => {
    const store = await newStore(context);
    await store.ingest("c", [
      warcFile([capture(`${HOME}a`), capture("http://other.org/", "", { status: 404 })], "a.warc"),
      warcFile([capture(`${HOME}b`)], "b.warc"),
    ]);
    const tallies = async (facet) =>
      (await (await store.collection("c")).index.tallies(facet, 9)).map(({ value, count }) => ({
        value,
        count,
      }));
    expect(await tallies("host")).toEqual([
      { value: "com,example", count: 2 },
      { value: "org,other", count: 1 },
    ]);
    await store.dropFile("c", "a.warc");
    expect(await urlsIn(store)).toEqual([`${HOME}b`]);
    expect(await tallies("status")).toEqual([{ value: "200", count: 1 }]);
    expect(await store.verify("c")).toMatchObject({ files: 1, problems: [] });
  });

  test("a revisit finds its original by record id in a later WACZ, and loses it when that is dropped", async (context) => {
    const store = await newStore(context);
    const wacz = join(folder(), "original.wacz");
    await createWacz(warcFile([wordPage("wrong", { year: "2019" }), wordPage("right")]), wacz);
    await store.ingest("c", warcFile([revisitOf(OTHER_HOST_URL, { id: "right" })]));
    await store.ingest("c", wacz);
    const { get } = await replaying(store);
    expect(await wordFoundByReplay(get)).toBe("right");
    expect(await wordsFoundBySearch(store)).toEqual(["right"]);
    await store.dropFile("c", "original.wacz", { force: true });
    expect(await wordFoundByReplay(get)).toBeUndefined();
    expect(await wordsFoundBySearch(store)).toEqual([]);
  });

  describe("the index", () => {
    test("matches URLs, prefixes, hosts and domains", async (context) => {
      const store = await newStore(context);
      const urls = [
        "http://ex.org/",
        "http://ex.org/a",
        "http://ex.org/a/b",
        "http://ex.org/ab",
        "http://sub.ex.org/",
        "http://ex-two.org/",
      ];
      await store.ingest("c", warcFile(urls.map((url) => capture(url))));
      expect(await urlsIn(store, "https://WWW.ex.org/a")).toEqual([urls[1]]);
      expect(await urlsIn(store, "ex.org/a*")).toEqual(urls.slice(1, 4));
      expect(await urlsIn(store, "ex.org/a/*")).toEqual([urls[2]]);
      expect(await urlsIn(store, "ex.org/a", "host")).toEqual(urls.slice(0, 4));
      expect(await urlsIn(store, "*.ex.org")).toEqual(urls.slice(0, 5));
    });

    test("gives any page of any span, in both directions", async (context) => {
      const store = await newStore(context);
      const records = (seed) =>
        Array.from({ length: 400 }, (_, i) =>
          capture(`${HOME}${(i * seed) % 97}`, "", { date: `${2000 + (i % 5)}` }),
        );
      for (const seed of [1, 3, 7]) await store.ingest("c", warcFile(records(seed)));
      const { index } = await store.collection("c");
      const all = await index.page({ ...EVERYTHING, limit: 5000 });
      const bounds = all.map(({ key, timestamp }) => `${key} ${timestamp}`);
      expect(all).toHaveLength(1200);
      expect(bounds).toEqual(bounds.toSorted());
      const position = fc.nat(all.length - 1);
      const queries = fc.record({
        ends: fc.tuple(position, position),
        reverse: fc.boolean(),
        resumeAt: fc.option(position),
        skip: fc.nat(400),
        limit: fc.integer({ min: 1, max: 700 }),
      });
      await fc.assert(
        fc.asyncProperty(queries, async ({ ends, reverse, resumeAt, skip, limit }) => {
          const from = bounds[Math.min(...ends)];
          const to = bounds[Math.max(...ends)];
          const span = all.filter((_, i) => bounds[i] >= from && bounds[i] <= to);
          if (reverse) span.reverse();
          const start = resumeAt === null ? 0 : (resumeAt % span.length) + 1;
          const after = span[start - 1];
          const page = await index.page({
            from: from.split(" "),
            to: to.split(" "),
            reverse,
            after,
            skip,
            limit,
          });
          expect(page).toEqual(span.slice(start + skip, start + skip + limit));
        }),
      );
    });
  });

  test("two ingests at once both succeed, and a running server sees them and a later drop", async (context) => {
    const store = await newStore(context);
    const { get } = await replaying(store);
    const statusOf = async (name) => (await get(`/c/2024id_/${HOME}${name}`)).status;
    const statuses = async () => ({ a: await statusOf("a"), b: await statusOf("b"), c: await statusOf("c") });
    await store.ingest("c", warcFile([capture(`${HOME}a`)]));
    expect(await statuses()).toEqual({ a: 200, b: 404, c: 404 });
    await Promise.all(["b", "c"].map((name) => store.ingest("c", warcFile([capture(HOME + name)]))));
    await expect.poll(statuses, { timeout: 60_000 }).toEqual({ a: 200, b: 200, c: 200 });
    await store.drop("c");
    await expect.poll(statuses, { timeout: 60_000 }).toEqual({ a: 404, b: 404, c: 404 });
    expect(await store.names()).toEqual([]);
  });
}
