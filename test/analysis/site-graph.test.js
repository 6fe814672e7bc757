import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { pageGraph, siteGraph } from "warcsmith/analysis";
import { warcFile } from "../support/replay.js";
import { file, folder, warcsmith } from "../support/system.js";
import { linesOf, pages, records } from "./graphs.js";

describe("graph sites", () => {
  const SITES = [
    { id: "1", prefix: "https://www.alpha.org/" },
    { id: "2", prefix: "https://www.alpha.org/d1/" },
    { id: "10", prefix: "https://beta.co.uk/" },
    { id: "10", prefix: "https://blog.alpha.org/d2" },
  ];
  const siteOf = (url) => SITES.findLast(({ prefix }) => url.startsWith(prefix))?.id;
  const sitePairs = pages.flatMap(({ url, links }) =>
    [...new Set(links.map(({ to }) => to))].map((to) => ({ source: siteOf(url), target: siteOf(to) })),
  );
  const weightOf = (source, target) =>
    sitePairs.filter((pair) => pair.source === source && pair.target === target).length;
  const IDS_IN_NUMERIC_ORDER = ["1", "2", "10"];
  const expected = IDS_IN_NUMERIC_ORDER.flatMap((source) =>
    IDS_IN_NUMERIC_ORDER.map((target) => `${source},${target},${weightOf(source, target)}`),
  );
  const csv = (separator, eol = "\n") =>
    SITES.map(({ id, prefix }) => id + separator + prefix + eol).join("");

  test("gives one result however the prefixes were saved", async () => {
    const graph = folder();
    await pageGraph(warcFile(records), graph);
    for (const saved of [
      csv(","),
      `\ufeffid,URL prefix\r\n${csv(",", "\r\n")},\r\n`,
      Buffer.from(`\ufeffID\tPrefix\r\n${csv("\t", "\r\n")}`, "utf16le"),
      `Our sites;\n\nid;prefix\n${csv(" ; ")}`,
      `prefix,id\n${SITES.map(({ id, prefix }) => `"${prefix.replace("https://", "")}","${id}"\n`).join("")}`,
    ]) {
      const out = join(folder(), "sites.csv");
      await siteGraph(graph, file(saved, "prefixes.csv"), out);
      expect(linesOf(out)).toEqual(["Source,Target,Weight", ...expected]);
    }
  });

  test("names the line of a prefix that is unused, doubled or missing", async () => {
    const graph = folder();
    await pageGraph(warcFile(records), graph);
    const withRow = (extraRow) =>
      warcsmith([
        "graph",
        "sites",
        "--graph",
        graph,
        "--prefixes",
        file(csv(",") + extraRow, "p.csv"),
        "-o",
        join(folder(), "o.csv"),
      ]);
    expect(await withRow("7,https://none.example/\n")).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/line 5: no URL starts/),
    });
    expect(await withRow("7,https://beta.co.uk/\n")).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/lines 3 and 5/),
    });
    expect(await withRow("7,\n")).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/p\.csv: line 5/),
    });
  });
});

test.for([
  "1,htp://a.org/\n2,https://b.org/",
  "1,*.a.org\n2,https://b.org/",
  "1,https://a.org/,https://b.org/",
])("the mistyped first row of %j is refused, and not skipped as a header", async (table) => {
  await expect(siteGraph("unread", file(table, "p.csv"), "unwritten.csv")).rejects.toThrow("p.csv: line 1");
});
