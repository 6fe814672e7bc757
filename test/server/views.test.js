// Checks the web UI's views in Chromium.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { expect, test } from "vitest";
import { readWarc } from "warcsmith";
import { WAIT } from "../replay/fronts.js";
import { collect } from "../support/read.js";
import { capture, newStore, openTab, replaying, warcFile } from "../support/replay.js";
import { ROOT } from "../support/system.js";

const SAMPLE = join(ROOT, "samples/harbour.warc.gz");
const TIDES_PAGE = capture("http://a.org/", "<title>Tides</title><h1>High water</h1>");
const MAX_TAB_PRESSES = 20;
/** The width that a canvas has until something sets it. */
const DEFAULT_CANVAS_WIDTH = 300;

/** Serves some files, and opens the web UI in a tab. It returns the tab and functions that act as a user would. */
async function openUi(context, files, tabOptions) {
  const { url, server } = await replaying(files);
  const { page, errors } = await openTab(context, tabOptions);
  page.setDefaultTimeout(WAIT.timeout);
  const outsideRequests = [];
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== url) outsideRequests.push(request.url());
  });
  page.on("dialog", (dialog) => errors.push(dialog.message()));

  async function waitForView(text) {
    await page.locator("main").getByText(text).first().waitFor();
    await page.waitForFunction(() => !document.querySelector(".loading"));
  }

  /** Checks that the view shows a text, also after a reload, and that it is accessible and fits the window. */
  async function expectView(text) {
    await waitForView(text);
    await page.reload();
    await waitForView(text);
    const { violations } = await page.evaluate(`${axe.source}; axe.run()`);
    const problems = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
    expect(problems, page.url()).toEqual([]);
    const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    expect(overflow, page.url()).toBeLessThanOrEqual(0);
    expect(errors).toEqual([]);
    expect(outsideRequests).toEqual([]);
  }

  function click(name, role = "link") {
    return page.getByRole(role, { name }).first().click();
  }

  async function search(words) {
    await page.getByRole("searchbox", { name: "Words or a URL" }).fill(words);
    await page.keyboard.press("Enter");
  }

  await page.goto(url);
  return { page, url, server, errors, expectView, click, search };
}

/** Presses Tab until an element has the focus. */
async function tabTo(page, target) {
  await target.waitFor();
  const hasFocus = () => target.evaluate((element) => element === document.activeElement);
  for (let presses = 0; !(await hasFocus()); presses++) {
    expect(presses).toBeLessThan(MAX_TAB_PRESSES);
    await page.keyboard.press("Tab");
  }
}

test.for([
  { colorScheme: "light", width: 1280 },
  { colorScheme: "dark", width: 360 },
])(
  "every view of the sample works in the $colorScheme scheme, $width pixels wide",
  { timeout: 300_000 },
  async ({ colorScheme, width }, context) => {
    const { page, expectView, click, search } = await openUi(context, [SAMPLE], {
      colorScheme,
      viewport: { width, height: 800 },
    });
    await expectView("2024-03-20 to 2024-09-18");
    await click(/^c$/);
    await expectView("Welcome to Saltmere");
    await click("More");
    await expectView("When the causeway is safe");
    await click("Overview");
    await click("404");
    await expectView("https://gullferry.example/fares");
    await click("Overview");
    await click(/^2024-09:/);
    await expectView("https://saltmere-courier.example/storm");

    await search('"north pier" storm');
    await expectView("Storm breaches");
    const highlights = await page.locator(".hits h2").first().locator("mark").allTextContents();
    expect(highlights).toEqual(["Storm", "north pier"]);
    await page.getByLabel("Host").fill("gullferry.example");
    await click("Apply", "button");
    await expectView("1 result");
    const [download] = await Promise.all([page.waitForEvent("download"), click("Export WARC")]);
    const exported = await collect(readWarc(readFileSync(await download.path())));
    expect(exported.at(-1).url).toBe("https://gullferry.example/timetable");
    await search("zeppelin");
    await expectView("No page has all of these words");
    await search("*.tides.example");
    await expectView("https://tides.example/causeway");
    await search("saltmere.example/visitors");
    await expectView("https://saltmere.example/visit");

    await search("saltmere.example");
    await expectView("1 change");
    await click("2024-03-20: 1 capture", "button");
    await expectView("Captures in 2024-03-20");
    await click("Compare 2024-03-20 with 2024-09-18", "button");
    await expectView("is closed after the storm");
    expect(await page.locator("ins mark").first().textContent()).toBe("38");
    await search("saltmere-courier.example/herring");
    await click("Inspect");
    await expectView("https://saltmere-courier.example/photos/herring.jpg");
    // Both the block digest and the payload digest match.
    expect(await page.getByText("matches").count()).toBe(2);
    await search("saltmere.example/view.svg");
    await click("Inspect");
    await expectView("WARC-Payload-Digest");
    const preview = page.locator("img.preview");
    await expect.poll(() => preview.evaluate((image) => image.naturalWidth), WAIT).toBe(640);

    await click("Link graph");
    await expectView("8 hosts");
    await click("gullferry.example", "button");
    await click("Show its captures");
    await expectView("Captures of gullferry.example");
  },
);

test("the keyboard leads from the home page to a replayed page", async (context) => {
  const { page } = await openUi(context, [[TIDES_PAGE]]);
  await tabTo(page, page.getByRole("searchbox"));
  await page.keyboard.type("water\n");
  const result = page.getByRole("link", { name: "Tides" });
  // A new view takes the focus when it opens, so wait for that before moving it.
  await page.locator("main:focus").filter({ has: result }).waitFor();
  await tabTo(page, result);
  await page.keyboard.press("Enter");
  await page.frameLocator("iframe").getByRole("heading", { name: "High water" }).waitFor();
});

test("a click on a host in the graph leads to its captures", async (context) => {
  const { page, url } = await openUi(context, [[TIDES_PAGE]]);
  await page.goto(`${url}/c/_/graph`);
  const canvas = page.locator("canvas");
  // The canvas gets its width when it is first painted. Its only node is then in the centre.
  await expect.poll(() => canvas.evaluate(({ width }) => width), WAIT).not.toBe(DEFAULT_CANVAS_WIDTH);
  await canvas.click();
  await page.getByRole("heading", { name: "Captures of a.org" }).waitFor();
});

test("markup in titles, URLs, headers and text stays text", async (context) => {
  const MARKUP = `"'><img src=x onerror=alert(1)><script>alert(2)</script>`;
  const escaped = MARKUP.replaceAll("<", "&lt;");
  const address = `http://a.org/${MARKUP}/../?q=${MARKUP}*`;
  const hostilePage = (date) =>
    capture(
      address,
      `<title>${escaped}</title><p>tide ${escaped} ${date}<img src='/${escaped.replace("'", "")}'>${"W".repeat(300)}`,
      { date, headers: [`X-Evil: ${MARKUP}`] },
    );
  const otherCaptures = [
    capture("javascript:alert(3)//", "<title>tide script</title>"),
    capture("http://a.org/type", "", { type: `x/${MARKUP}` }),
  ];
  const { page, expectView, click, search } = await openUi(context, [
    warcFile([hostilePage("2023"), hostilePage("2024"), ...otherCaptures], "<img src=x>.warc"),
  ]);
  const expectOnlyText = async (text) => {
    await expectView(text);
    const injectedElements = 'main img, main script, a[href]:not([href^="/"]), a[href^="//"]';
    expect(await page.locator(injectedElements).count()).toBe(0);
  };
  await click(/^c$/);
  await expectOnlyText(MARKUP);
  await click("Captures");
  await expectOnlyText(address);
  await search(`tide ${MARKUP}`);
  await expectOnlyText("2 results");
  await click("History");
  await expectOnlyText("2 captures");
  await click("What changed");
  await expectOnlyText("2023");
  await page.goBack();
  await click("Inspect");
  await expectOnlyText("X-Evil");
  expect(await page.locator("dd", { hasText: MARKUP }).count()).toBe(2);
});

test("an empty store, an absent collection and a server that has gone each say so", async (context) => {
  const { page, url, server, errors, expectView, click } = await openUi(context, newStore());
  await expectView("warcsmith ingest --name");
  await page.goto(`${url}/absent/`);
  await page.getByRole("alert").getByText("There is no collection absent").waitFor();
  await server.close();
  await click("Try again", "button");
  await page.getByRole("alert").getByText("The server does not answer").waitFor();
  expect(errors.filter((error) => !error.startsWith("Failed to load"))).toEqual([]);
});
