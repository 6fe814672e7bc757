import { readFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { expect, test } from "vitest";
import { readWarc } from "warcsmith";
import { collect } from "../support/read.js";
import { capture, newStore, openTab, replaying, warcFile } from "../support/replay.js";
import { ROOT } from "../support/system.js";

const SAMPLE = join(ROOT, "samples/harbour.warc.gz");

/** A tab on a server. `check` waits for a text, and holds the view to axe, to the window's width, and to its own address. */
async function visiting(context, files, options) {
  const [{ url, server }, { page, errors }] = await Promise.all([
    replaying(files),
    openTab(context, options),
  ]);
  const outside = [];
  page.on("request", (request) => new URL(request.url()).origin !== url && outside.push(request.url()));
  page.on("dialog", (dialog) => errors.push(dialog.message()));
  const settled = async (text) => {
    await page.locator("main").getByText(text).first().waitFor();
    await page.waitForFunction(() => !document.querySelector(".loading"));
  };
  const check = async (text) => {
    await settled(text);
    await page.reload();
    await settled(text);
    const { violations } = await page.evaluate(`${axe.source}; axe.run()`);
    expect(
      violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
      page.url(),
    ).toEqual([]);
    expect(
      await page.evaluate(() => document.documentElement.scrollWidth - innerWidth),
      page.url(),
    ).toBeLessThanOrEqual(0);
    expect(errors).toEqual([]);
    expect(outside).toEqual([]);
  };
  const click = (name, role = "link") => page.getByRole(role, { name }).first().click();
  const search = async (words) => {
    await page.getByRole("searchbox", { name: "Words or a URL" }).fill(words);
    await page.keyboard.press("Enter");
  };
  await page.goto(url);
  return { page, url, server, errors, check, click, search };
}

test.for([
  ["light", 1280],
  ["dark", 360],
])("every view of the sample, %s and %d wide", async ([colorScheme, width], context) => {
  const { page, check, click, search } = await visiting(context, [SAMPLE], {
    colorScheme,
    viewport: { width, height: 800 },
  });
  await check("2024-03-20 to 2024-09-18");
  await click(/^c$/);
  await check("Welcome to Saltmere");
  await click("More");
  await check("When the causeway is safe");
  await click("Overview");
  await click("404");
  await check("https://gullferry.example/fares");
  await click("Overview");
  await click(/^2024-09:/);
  await check("https://saltmere-courier.example/storm");

  await search('"north pier" storm');
  await check("Storm breaches");
  expect(await page.locator(".hits h2").first().locator("mark").allTextContents()).toEqual([
    "Storm",
    "north pier",
  ]);
  await page.getByLabel("Host").fill("gullferry.example");
  await click("Apply", "button");
  await check("1 result");
  const [download] = await Promise.all([page.waitForEvent("download"), click("Export WARC")]);
  expect((await collect(readWarc(readFileSync(await download.path())))).at(-1).url).toBe(
    "https://gullferry.example/timetable",
  );
  await search("zeppelin");
  await check("No page has all of these words");
  await search("*.tides.example");
  await check("https://tides.example/causeway");
  await search("saltmere.example/visitors");
  await check("https://saltmere.example/visit");

  await search("saltmere.example");
  await check("1 change");
  await click("2024-03-20: 1 capture", "button");
  await check("Captures in 2024-03-20");
  await click("Compare 2024-03-20 with 2024-09-18", "button");
  await check("is closed after the storm");
  expect(await page.locator("ins mark").first().textContent()).toBe("38");
  await search("saltmere-courier.example/herring");
  await click("Inspect");
  await check("https://saltmere-courier.example/photos/herring.jpg");
  expect(await page.getByText("matches").count()).toBe(2);
  await search("saltmere.example/view.svg");
  await click("Inspect");
  await check("WARC-Payload-Digest");
  expect(
    await page.locator("img.preview").evaluate((image) => image.decode().then(() => image.naturalWidth)),
  ).toBe(640);

  await click("Link graph");
  await check("8 hosts");
  await click("gullferry.example", "button");
  await click("Show its captures");
  await check("Captures of gullferry.example");
});

test("the keyboard leads from the home page to a replayed one, and a click on the graph to a host", async (context) => {
  const { page, url } = await visiting(context, [
    [capture("http://a.org/", "<title>Tides</title><h1>High water</h1>")],
  ]);
  const tabTo = async (target) => {
    await target.waitFor();
    for (
      let presses = 0;
      !(await target.evaluate((element) => element === document.activeElement));
      presses++
    ) {
      expect(presses).toBeLessThan(20);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(page.getByRole("searchbox"));
  await page.keyboard.type("water\n");
  await tabTo(page.getByRole("link", { name: "Tides" }));
  await page.keyboard.press("Enter");
  await page.frameLocator("iframe").getByRole("heading", { name: "High water" }).waitFor();
  await page.goto(`${url}/c/_/graph`);
  await page.locator("canvas").hover();
  await page.waitForFunction(() => document.querySelector("canvas").width !== 300);
  await page.locator("canvas").click();
  await page.getByRole("heading", { name: "Captures of a.org" }).waitFor();
});

test("markup in titles, URLs, headers and text stays text", async (context) => {
  const EVIL = `"'><img src=x onerror=alert(1)><script>alert(2)</script>`;
  const escaped = EVIL.replaceAll("<", "&lt;");
  const address = `http://a.org/${EVIL}/../?q=${EVIL}*`;
  const version = (date) =>
    capture(
      address,
      `<title>${escaped}</title><p>tide ${escaped} ${date}<img src='/${escaped.replace("'", "")}'>${"W".repeat(300)}`,
      { date, headers: [`X-Evil: ${EVIL}`] },
    );
  const others = [
    capture("javascript:alert(3)//", "<title>tide script</title>"),
    capture("http://a.org/type", "", { type: `x/${EVIL}` }),
  ];
  const { page, check, click, search } = await visiting(context, [
    warcFile([version("2023"), version("2024"), ...others], "<img src=x>.warc"),
  ]);
  const clean = async (text) => {
    await check(text);
    const foreign = 'main img, main script, a[href]:not([href^="/"]), a[href^="//"]';
    expect(await page.locator(foreign).count()).toBe(0);
  };
  await click(/^c$/);
  await clean(EVIL);
  await click("Captures");
  await clean(address);
  await search(`tide ${EVIL}`);
  await clean("2 results");
  await click("History");
  await clean("2 captures");
  await click("What changed");
  await clean("2023");
  await page.goBack();
  await click("Inspect");
  await clean("X-Evil");
  expect(await page.locator("dd", { hasText: EVIL }).count()).toBe(2);
});

test("an empty store, an absent collection and a server that has gone each say so", async (context) => {
  const { page, url, server, errors, check, click } = await visiting(context, newStore());
  await check("warcsmith ingest --name");
  await page.goto(`${url}/absent/`);
  await page.getByRole("alert").getByText("There is no collection absent").waitFor();
  await server.close();
  await click("Try again", "button");
  await page.getByRole("alert").getByText("The server does not answer").waitFor();
  expect(errors.filter((error) => !error.startsWith("Failed to load"))).toEqual([]);
});
