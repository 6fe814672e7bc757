// Checks the banner, the page that frames a replayed one, in Chromium.
import { expect, test } from "vitest";
import { capture, replaying } from "../support/replay.js";
import { openReplay, WAIT } from "./fronts.js";

/** Sets a cookie that expires an hour after the page's own time, and shows the cookies as the title. */
const OLD_PAGE = `<h1>Old</h1><script>
  const expiry = new Date(Date.now() + 3600 * 1000).toUTCString();
  document.cookie = "year=" + new Date().getFullYear() + "; expires=" + expiry;
  document.title = document.cookie;
  </script>`;
const NEW_PAGE = '<h1>New</h1><a href="https://other.example/frames" target=_blank>Frames</a>';
const FRAMESET = '<frameset cols="50%,50%"><frame src="/menu"><frame name="main" src="/a"></frameset>';
const MENU = '<a href="/b" target=main>B</a> <a href="/gone" target=_top>Gone</a>';

test.for(["sites", "paths"])(
  "the banner follows the page, and steps between captures, through %s",
  async (front, context) => {
    const { url } = await replaying([
      [
        capture("https://example.com/", OLD_PAGE, { date: "2020" }),
        capture("https://example.com/", NEW_PAGE),
        capture("https://other.example/frames", FRAMESET, { date: "2023-05-06" }),
        capture("https://other.example/menu", MENU),
        capture("https://other.example/a", "<h1>a</h1>"),
        capture("https://other.example/b", "<h1>b</h1>"),
      ],
    ]);
    const { page, root } = await openReplay(context, front, url, "https://example.com/");
    await page.getByText("2024-01-01 00:00:00 UTC").waitFor();

    await page.getByRole("link", { name: "Earlier" }).click();
    await root.getByText("Old").waitFor();
    await expect.poll(() => page.title(), WAIT).toBe("year=2020");

    // A link to a new window opens in the banner's frame.
    await page.getByRole("link", { name: "Later" }).click();
    await root.getByText("Frames").click();
    await page.getByText("2023-05-06 00:00:00 UTC").waitFor();
    await expect.poll(() => page.url(), WAIT).toMatch(/\/https:\/\/other\.example\/frames$/);

    // A link to a named frame opens there, and a link to the top window replaces the whole frameset.
    const menu = root.frameLocator("frame >> nth=0");
    const main = root.frameLocator("[name=main]");
    await main.getByText("a", { exact: true }).waitFor();
    await menu.getByText("B", { exact: true }).click();
    await main.getByText("b", { exact: true }).waitFor();
    await menu.getByText("Gone").click();
    await root.getByRole("heading", { name: "Not archived" }).waitFor();

    // The page for a missing URL suggests archived ones.
    await root.getByRole("link", { name: "https://other.example/a" }).click();
    await root.getByRole("heading", { name: "a", exact: true }).waitFor();
  },
);
