// What every kind of store has to refuse or report, so that no capture is lost unnoticed.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { convertWarc } from "warcsmith";
import { noise } from "../support/archives.js";
import { capture, warcFile } from "../support/replay.js";
import { folder } from "../support/system.js";
import { OTHER_HOST_URL, revisitOf, wordPage } from "./revisit-cases.js";

const NO_TEXT = { text: false };

export function safeguardSuite(newStore) {
  /** A store with an original in one file, and a revisit of it in each of two others. */
  async function storeWithRevisits(context) {
    const store = await newStore(context);
    const files = [
      warcFile([wordPage("right")], "january.warc"),
      warcFile([revisitOf(OTHER_HOST_URL, { id: "right", year: "2021" })], "february.warc"),
      warcFile([revisitOf(OTHER_HOST_URL, { id: "revisit-2021" })], "march.warc"),
      warcFile([capture("http://c.test/")], "unrelated.warc"),
    ];
    await store.ingest("c", files, NO_TEXT);
    return store;
  }

  describe("a file that other files need", () => {
    test("is not dropped, and the error names those files", async (context) => {
      const store = await storeWithRevisits(context);
      await expect(store.dropFile("c", "january.warc")).rejects.toMatchObject({
        code: "originals-needed",
        message: expect.stringContaining(" in february.warc, march.warc need"),
      });
      expect(await store.verify("c")).toMatchObject({ files: 4, problems: [] });
    });

    test("is dropped together with them", async (context) => {
      const store = await storeWithRevisits(context);
      await store.dropFile("c", ["january.warc", "february.warc", "march.warc"]);
      expect(await store.verify("c")).toMatchObject({ files: 1, problems: [] });
    });

    test("is dropped if another copy of the original stays, but that copy is not", async (context) => {
      const store = await storeWithRevisits(context);
      await store.ingest("c", warcFile([wordPage("right")], "copy.warc.gz"), NO_TEXT);
      await store.dropFile("c", "january.warc");
      await expect(store.dropFile("c", "copy.warc.gz")).rejects.toMatchObject({ code: "originals-needed" });
    });

    test("is dropped by force, and verify then reports each revisit", async (context) => {
      const store = await storeWithRevisits(context);
      await store.dropFile("c", "january.warc", { force: true });
      expect((await store.verify("c")).problems).toMatchObject([
        { code: "missing-original", file: expect.stringContaining("february.warc"), offset: 0 },
        { code: "missing-original", file: expect.stringContaining("march.warc"), offset: 0 },
      ]);
    });

    test("may be one with a later segment of their record", async (context) => {
      const store = await newStore(context);
      const long = warcFile([capture("http://a.test/", noise(3000).toString("hex"))]);
      const options = { segmentSize: 2000, maxFileSize: 2500 };
      const { files } = await convertWarc(long, join(folder(), "s.warc"), options);
      const names = (await store.ingest("c", files, NO_TEXT)).map(({ name }) => name);
      await expect(store.dropFile("c", names.at(-1))).rejects.toMatchObject({ code: "originals-needed" });
      await store.dropFile("c", names);
      expect(await store.verify("c")).toMatchObject({ files: 0, problems: [] });
    });
  });

  test("a create that stopped before its text was indexed is finished only by the same call", async (context) => {
    const store = await newStore(context);
    const archive = warcFile([wordPage("right")]);
    const create = (path, onText) => store.ingest("c", path, { mode: "create", onText });
    const stop = () => {
      throw new Error("stopped");
    };
    await expect(create(archive, stop)).rejects.toThrow("stopped");
    await expect(create(warcFile([wordPage("wrong")]))).rejects.toMatchObject({ code: "collection-exists" });
    await create(archive);
    expect(await (await store.collection("c")).search("right")).toMatchObject({ total: 1 });
    await expect(create(archive)).rejects.toMatchObject({ code: "collection-exists" });
  });
}
