// Commands that have to finish their work when they are run again after a kill, in every kind of store.
import { expect } from "vitest";
import { collect } from "../support/read.js";
import { capture, warcFile } from "../support/replay.js";

export const twoFiles = () =>
  ["a", "b"].map((name) => warcFile([capture(`http://${name}.test/`, `tide ${name}`)], `${name}.warc`));

/** `again` does through the library what the command does. `urls` are what the collection must have afterwards. */
export const KILL_CASES = [
  {
    name: "ingest --create",
    prepare: async () => {},
    command: (files) => ["ingest", "--create", "--name", "c", ...files],
    again: (store, files) => store.ingest("c", files, { mode: "create" }),
    urls: ["http://a.test/", "http://b.test/"],
  },
  {
    name: "drop --file",
    prepare: (store, files) => store.ingest("c", files),
    command: () => ["drop", "--yes", "c", "--file", "a.warc"],
    again: (store) => store.dropFile("c", "a.warc"),
    urls: ["http://b.test/"],
  },
  {
    name: "drop",
    prepare: (store, files) => store.ingest("c", files),
    command: () => ["drop", "--yes", "c"],
    again: (store) => store.drop("c"),
    urls: [],
  },
];

/** Expects the captures and the text of exactly these URLs. Without any, it expects no collection. */
export async function expectCollection(store, urls, message) {
  if (urls.length === 0) {
    expect(await store.names(), message).toEqual([]);
    return;
  }
  const collection = await store.collection("c");
  const captures = await collect(collection.captures());
  expect(
    captures.map(({ url }) => url),
    message,
  ).toEqual(urls);
  expect(await collection.search("tide"), message).toMatchObject({ total: urls.length, unindexed: 0 });
  expect(await store.verify("c"), message).toMatchObject({ files: urls.length, problems: [] });
}
