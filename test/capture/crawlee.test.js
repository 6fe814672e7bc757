// A real Crawlee crawler, with the recording client in place of its own.
import { CheerioCrawler, Configuration, log as crawleeLog } from "@crawlee/cheerio";
import { expect, test } from "vitest";
import { WarcHttpClient } from "warcsmith/crawlee";
import { expectValid, recording, redirect, site } from "../support/web.js";

test("a Crawlee crawler saves its traffic, and keeps its cookies across a redirect", async (context) => {
  const { origin, log } = await site({
    "/": `<title>one</title><a href="/moved">`,
    "/moved": redirect("/two", { "Set-Cookie": "a=b" }),
    "/two": "<title>two</title>",
    "/api": '{"n":1}',
  });
  crawleeLog.setLevel(crawleeLog.LEVELS.OFF);
  const titles = [];
  let apiResponse;
  async function requestHandler({ $, enqueueLinks, sendRequest }) {
    titles.push($("title").text());
    apiResponse ??= await sendRequest({ url: `${origin}/api`, responseType: "json" });
    await enqueueLinks();
  }
  const { paths, path } = await recording(async (writer) => {
    const options = { httpClient: new WarcHttpClient(writer), requestHandler };
    await new CheerioCrawler(options, new Configuration({ persistStorage: false })).run([origin]);
  });
  expect(titles).toEqual(["one", "two"]);
  expect(apiResponse.body).toEqual({ n: 1 });
  expect(paths).toEqual(["/", "/api", "/moved", "/two"]);
  expect(log.at(-1).headers.cookie).toBe("a=b");
  await expectValid(context, path);
});
