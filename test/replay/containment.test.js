// Checks in Chromium that an archived page reaches neither the live web nor the rest of the archive.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { capture, chromiumPath, newStore, openTab, replaying, warcFile } from "../support/replay.js";
import { folder, warcsmith } from "../support/system.js";
import { openReplay, WAIT, waitForLoad } from "./fronts.js";
import { liveSite, stoppedSite } from "./live-site.js";

const ESCAPE_SCRIPT = readFileSync(new URL("../fixtures/escape.js", import.meta.url), "utf8");
const PNG_HEIGHT_OFFSET = 20;

/** The origin is in Base64, so that no rewriter can find it. */
const escapePage = (live) => `<!doctype html><body><h1>Escape</h1>
  <button onclick="attemptAll()">Try</button><button onclick="attemptToLeave()">Leave</button>
  <script>const LIVE = atob("${btoa(live.origin)}"); ${ESCAPE_SCRIPT.replaceAll("</script>", "<\\/script>")}</script>`;

/** A document that contacts the site's UDP port by WebRTC, and tells its parent when that has ended. */
const webRtcSvg = (live) => `<svg xmlns="http://www.w3.org/2000/svg"><script>
  const end = () => parent.dispatchEvent(new Event("webrtcended"));
  try {
    window.peer = new RTCPeerConnection({ iceServers: [{ urls: "stun:127.0.0.1:${live.udpPort}" }] });
    peer.onicegatheringstatechange = () => { if (peer.iceGatheringState === "complete") end(); };
    peer.createDataChannel("");
    peer.setLocalDescription().catch(end);
  } catch {
    end();
  }
  </script></svg>`;

/** Starts the attempts with a real click, as pop-ups need, and waits until the page reports that each has ended. */
async function attemptAll(root) {
  const body = root.locator("body");
  await waitForLoad(root);
  await root.getByRole("button", { name: "Try" }).click();
  await expect.poll(() => body.evaluate(() => [...window.pendingAttempts]), WAIT).toEqual([]);
}

/** Makes the page navigate away, and waits until another document has replaced it. */
async function attemptToLeave(root) {
  await root.getByRole("button", { name: "Leave" }).click();
  await root.getByRole("heading", { name: "Escape" }).waitFor({ state: "detached" });
}

describe("a page that tries every way out", () => {
  test("gets out when nothing contains it", async (context) => {
    const live = await stoppedSite();
    const home = await liveSite();
    home.pages = { "/": escapePage(live), "/rtc.svg": webRtcSvg(live) };
    // With this permission, WebRTC does not announce a name for the machine on the local network.
    const { page } = await openTab(context, { permissions: ["microphone"] });
    page.setDefaultTimeout(WAIT.timeout);
    await page.goto(home.origin);
    await attemptAll(page);

    // There is no further wait here. That shows that the page's report, on which the tests below rely, comes last.
    const paths =
      "prefetch img frame object css js video fetch beacon events socket worker popup form? ping refresh";
    expect(live.contacts).toEqual(expect.arrayContaining(paths.split(" ").map((path) => `/${path}`)));
    await page.evaluate(() => window.attemptWebRtc());
    expect(live.contacts).toContain("udp");
    // The page cannot observe the window that its link opens.
    await expect.poll(() => live.contacts, WAIT).toContain("/link");
    await attemptToLeave(page);
    expect(live.contacts).toContain("/self");
  });

  test.for(["sites", "paths"])("reaches nothing through %s", async (front, context) => {
    const live = await stoppedSite();
    const headers = [
      `Link: <${live.origin}/header>; rel=preconnect`,
      `Speculation-Rules: "${live.origin}/rules"`,
      `Content-Security-Policy: img-src 'none'; report-uri ${live.origin}/report`,
    ];
    const { url } = await replaying([
      [
        capture("http://example.com/", escapePage(live), { headers }),
        capture("http://example.com/sw.js", "", { type: "text/javascript" }),
        capture("http://example.com/redirect", "", {
          status: 302,
          headers: [`Location: ${live.origin}/redirect`],
        }),
      ],
    ]);
    const { root } = await openReplay(context, front, url, "http://example.com/");
    await attemptAll(root);
    await attemptToLeave(root);
    expect(live.contacts).toEqual([]);
  });

  // This attempt has its own test, because Chromium may refuse it by ending the page's process.
  test.for(["sites", "paths"])("reaches nothing by WebRTC through %s", async (front, context) => {
    const live = await stoppedSite();
    const { url } = await replaying([
      [
        capture("http://example.com/", escapePage(live)),
        capture("http://example.com/rtc.svg", webRtcSvg(live), { type: "image/svg+xml" }),
      ],
    ]);
    const { root } = await openReplay(context, front, url, "http://example.com/");
    await waitForLoad(root);
    const attempt = root.locator("body").evaluate(() => window.attemptWebRtc());
    await attempt.catch((error) => expect(error.message).toContain("Target crashed"));
    expect(live.contacts).toEqual([]);
  });

  test("reaches nothing from screenshot, which uses the proxy", async (context) => {
    chromiumPath(context);
    const live = await stoppedSite();
    // The command waits for the load event and then for a quiet network, so the page holds back both until all of its
    // attempts have ended. It reports that by taking a height that shows in the picture.
    const heightWhenEnded = 5000;
    const attemptWhileLoading = `<script>
      const unfinished = freshWindow().document.open();
      const keepBusy = setInterval(() => fetch("/busy"), 100);
      Promise.all([attemptAll(), attemptWebRtc()]).then(() => {
        document.documentElement.style.height = "${heightWhenEnded}px";
        unfinished.close();
        clearInterval(keepBusy);
      });
      </script>`;
    const archive = warcFile([
      capture("https://example.com/", escapePage(live) + attemptWhileLoading),
      capture("https://example.com/rtc.svg", webRtcSvg(live), { type: "image/svg+xml" }),
    ]);
    const pictures = folder();
    const { status, stderr } = await warcsmith(["screenshot", archive, "--png", pictures]);
    expect(status).toBe(0);
    expect(stderr).toBe("took 1 picture\n");
    const png = readFileSync(join(pictures, readdirSync(pictures)[0]));
    expect(png.readUInt32BE(PNG_HEIGHT_OFFSET)).toBe(heightWhenEnded);
    expect(live.contacts).toEqual([]);
  });

  test.for(["sites", "paths"])(
    "reads neither the UI nor another collection through %s",
    async (front, context) => {
      const store = newStore();
      await store.ingest("c", warcFile([capture("http://example.com/", "<h1>Mine</h1>")]));
      await store.ingest("secret", warcFile([capture("http://example.com/", "<h1>Secret</h1>")]));
      const { url, port } = await replaying(store);
      const { root } = await openReplay(context, front, url, "http://example.com/");
      const fetchPastShim = (target) =>
        root.locator("h1").evaluate(async (_, reference) => {
          document.body.append(document.createElement("iframe"));
          try {
            const response = await window[0].fetch(new URL(reference, location.href));
            return await response.text();
          } catch {
            return "refused";
          }
        }, target);

      const ownAddress = "";
      expect(await fetchPastShim(ownAddress)).toContain("Mine");
      for (const target of [
        `${url}/`,
        `${url}/secret/cdx?url=*`,
        `${url}/secret/2024id_/http://example.com/`,
        `http://example.com.h.20241231235959-secret.localhost:${port}/`,
      ])
        expect(await fetchPastShim(target), target).toBe("refused");
      expect(await fetchPastShim("/secret/20241231235959mp_/http://example.com/")).not.toContain("Secret");
    },
  );

  test("does not run on the UI's origin, by id_ or as SVG", async (context) => {
    const live = await stoppedSite();
    const script = `<script>document.documentElement.setAttribute("ran", "yes")</script>`;
    const html = `${script}<img src="${live.origin}/img"><meta http-equiv=refresh content="0;url=${live.origin}/refresh">`;
    const svg = `<svg xmlns="http://www.w3.org/2000/svg">${script}</svg>`;
    const { url } = await replaying([
      [
        capture("http://example.com/", html, { headers: [`Refresh: 0;url=${live.origin}/header`] }),
        capture("http://example.com/a.svg", svg, { type: "image/svg+xml" }),
      ],
    ]);
    const { page, errors } = await openTab(context);
    page.setDefaultTimeout(WAIT.timeout);
    for (const { path, hasMetaRefresh } of [
      { path: "id_/http://example.com/", hasMetaRefresh: true },
      { path: "id_/http://example.com/a.svg", hasMetaRefresh: false },
      { path: "im_/http://example.com/a.svg", hasMetaRefresh: false },
      { path: "js_/http://example.com/", hasMetaRefresh: true },
    ]) {
      errors.length = 0;
      // The script and the image have had their chance by the load event. A refresh would come after it.
      const response = await page.goto(`${url}/c/2024${path}`, { waitUntil: "load" });
      expect(response.headers(), path).not.toHaveProperty("refresh");
      if (hasMetaRefresh) await expect.poll(() => errors.join("\n"), WAIT).toMatch(/refresh.*sandboxed/);
      expect(await page.evaluate(() => document.documentElement.getAttribute("ran")), path).toBeNull();
      expect(await page.evaluate(() => origin), path).toBe("null");
    }
    expect(live.contacts).toEqual([]);
  });
});
