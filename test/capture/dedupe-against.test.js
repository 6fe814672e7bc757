// Crawls that are deduplicated against earlier ones.
import { expect, test } from "vitest";
import { validateWarc } from "warcsmith";
import { collect } from "../support/read.js";
import { file, folder } from "../support/system.js";
import { crawled, site } from "../support/web.js";
import { exchange } from "../tools/wacz-support.js";

async function twoMonths() {
  const { origin } = await site({ "/": "<img src=a.png>", "/a.png": "picture" });
  const seeds = [origin];
  const first = await crawled({ seeds });
  const second = await crawled({ seeds, dedupeAgainst: first.path });
  return { seeds, first, second };
}

const typesOf = ({ responses }) => responses.map(({ type }) => type).sort();

test("a third crawl refers to the first, even if it is given only the second", async () => {
  const { seeds, first, second } = await twoMonths();
  const third = await crawled({ seeds, dedupeAgainst: second.path });
  expect(third.responses.map(({ record }) => record.refersTo)).toEqual(
    first.responses.map(({ record }) => record.id),
  );
});

test("an earlier answer to a POST is no original", async () => {
  const { origin } = await site({ "/": "the page" });
  const dedupeAgainst = file(exchange(`${origin}/`, "the page", { method: "POST" }));
  expect(typesOf(await crawled({ seeds: [origin], dedupeAgainst }))).toEqual(["response"]);
});

test.for([
  ["first", ["response", "response", "revisit", "revisit"]],
  ["second", ["response", "response"]],
])("a WACZ that is deduplicated against the %s crawl holds every payload", async ([month, types]) => {
  const months = await twoMonths();
  const output = `${folder()}/out.wacz`;
  expect(typesOf(await crawled({ seeds: months.seeds, dedupeAgainst: months[month].path, output }))).toEqual(
    types,
  );
  expect(await collect(validateWarc(output))).toEqual([]);
});
