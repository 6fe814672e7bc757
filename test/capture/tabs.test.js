// Which page of a browser crawl each request belongs to.
import { expect, test } from "vitest";
import { OpenTabs } from "../../src/crawl/loaders/tabs.js";

const answered = (url) => ({ url: new URL(url), method: "GET", response: { archivedUrl: url } });

test("each tab gets its own page and subrequests, and the rest are strays", async () => {
  const tabs = new OpenTabs(2);
  const first = await tabs.open("http://a.test/first");
  const second = await tabs.open("http://a.test/second");
  const firstPage = answered("http://a.test/first");
  const secondPage = answered("http://a.test/second");
  const firstImage = answered("http://a.test/first.png");
  const secondSocket = answered("http://a.test/socket");
  const stray = answered("http://a.test/worker.js");
  for (const request of [firstPage, secondPage, firstImage, secondSocket, stray]) tabs.addRequest(request);
  first.noteRequest("http://a.test/first.png#part");
  first.noteRequest("http://a.test/second"); // The first page has the second in a frame.
  second.noteRequest("ws://a.test/socket");

  expect(tabs.close(first)).toEqual({ pageResponse: firstPage.response, subrequests: [firstImage] });
  expect(tabs.takeStrayRequests()).toEqual([stray]);
  expect(tabs.close(second)).toEqual({ pageResponse: secondPage.response, subrequests: [secondSocket] });
});

test("an asset that two tabs share goes to the first that closes, so that it is not fetched again", async () => {
  const tabs = new OpenTabs(2);
  const slow = await tabs.open("http://a.test/slow");
  const quick = await tabs.open("http://a.test/quick");
  const stylesheet = answered("http://a.test/shared.css");
  tabs.addRequest(stylesheet);
  slow.noteRequest("http://a.test/shared.css");
  quick.noteRequest("http://a.test/shared.css");

  expect(tabs.close(quick).subrequests).toEqual([stylesheet]);
  expect(tabs.close(slow).subrequests).toEqual([]);
});
