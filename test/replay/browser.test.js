// Checks the commands that start Chromium themselves: `browse` and `screenshot`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { capture, chromiumPath, newStore, warcFile } from "../support/replay.js";
import { BIN, display, folder, warcsmith } from "../support/system.js";
import { captured } from "../support/web.js";
import { stoppedSite } from "./live-site.js";

test("browse opens Chromium on the proxy, and leaves no profile", async (context) => {
  chromiumPath(context);
  const live = await stoppedSite();
  // The page reports its origin once its attempt to load a live image has ended.
  const page = `<script>const report = () => fetch("/seen?" + location.origin)</script>
    <img src="${live.origin}/img" onload="report()" onerror="report()">`;
  const pageFile = warcFile([capture("https://example.com/", page)]);
  const reportFile = warcFile([
    capture("https://example.com/seen?https://example.com", "", { type: "text/plain" }),
  ]);
  const store = newStore();
  await store.ingest("c", [pageFile, reportFile], { inPlace: true });
  // Without its file, that capture makes the command print an error, which shows that the page ran under its own URL.
  rmSync(reportFile);

  const temporaryFolder = folder();
  const child = spawn(process.execPath, [BIN, "browse", "--store", store.location], {
    env: { ...process.env, TMPDIR: temporaryFolder, DISPLAY: await display(context) },
  });
  onTestFinished(() => child.kill());
  const [firstError] = await once(child.stderr, "data");
  expect(String(firstError)).toContain("is gone");
  child.kill("SIGINT");
  await once(child, "exit");

  expect(live.contacts).toEqual([]);
  expect(readdirSync(temporaryFolder).filter((name) => name.startsWith("warcsmith"))).toEqual([]);
});

test("screenshot writes a picture of each page, at its own time", async (context) => {
  chromiumPath(context);
  const page = (date) => capture("https://example.com/", "<link rel=stylesheet href=/a.css>", { date });
  const style = (date, colour) =>
    capture("https://example.com/a.css", `body { background: ${colour} }`, { date, type: "text/css" });
  const archive = warcFile([
    page("2020"),
    style("2020", "red"),
    page("2024"),
    style("2024", "blue"),
    capture("https://example.com/no", "", { status: 404 }),
  ]);
  const cwd = folder();
  const { status } = await warcsmith(["screenshot", archive, "-o", "shots.warc.gz", "--png", "png"], { cwd });
  expect(status).toBe(0);

  const { records } = await captured(join(cwd, "shots.warc.gz"));
  const screenshots = records.filter(({ type }) => type === "resource");
  expect(screenshots.map(({ url, record }) => ({ url, year: record.date.getUTCFullYear() }))).toEqual([
    { url: "urn:screenshot:https://example.com/", year: 2020 },
    { url: "urn:screenshot:https://example.com/", year: 2024 },
  ]);
  expect(screenshots[0].block).not.toBe(screenshots[1].block);
  const pngFiles = readdirSync(join(cwd, "png")).map((name) =>
    readFileSync(join(cwd, "png", name), "latin1"),
  );
  expect(pngFiles).toEqual(screenshots.map(({ block }) => block));
});
