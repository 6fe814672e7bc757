import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import type { Browser } from "playwright-core";
import type { Authority } from "../net/authority.js";

const NAMES = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
  "microsoft-edge",
  "brave-browser",
];
const PLACES = [
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
  "C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe",
];
const HOW = "install one (apt install chromium, or brew install --cask chromium), or set BROWSER to its path";

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The Chromium that `BROWSER` names, or else one on this system. */
export function findBrowser(): string {
  const { BROWSER, PATH = "" } = process.env;
  const onPath = (name: string): string[] => PATH.split(delimiter).map((folder) => join(folder, name));
  const found = (BROWSER ? [BROWSER, ...onPath(BROWSER)] : [...NAMES.flatMap(onPath), ...PLACES]).find(
    isProgram,
  );
  if (found) return found;
  throw new Error(
    `${BROWSER ? `BROWSER is ${BROWSER}, which is no program` : "no Chromium or Chrome was found"}; ${HOW}`,
  );
}

/** Without this entry in its list of exceptions, Chromium reaches loopback directly, past any proxy. */
export const NO_BYPASS = "<-loopback>";

/** The flags that leave Chromium no way out but a proxy on loopback, and make it trust that proxy's certificates. */
export function confiningFlags(authority: Authority): string[] {
  return [
    `--ignore-certificate-errors-spki-list=${authority.leafKeyHash}`,
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
  ];
}

/** Chromium refuses to run as root in its sandbox. */
export function canSandbox(): boolean {
  return process.getuid?.() !== 0;
}

export function requireDisplay(): void {
  if (process.platform === "linux" && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY)
    throw new Error("a visible browser needs a display, and DISPLAY is not set");
}

/** Starts Chromium under our control, behind a proxy. */
export async function launchChromium(proxy: string, authority: Authority, headed = false): Promise<Browser> {
  const executablePath = findBrowser();
  if (headed) requireDisplay();
  const { chromium } = await import("playwright-core").catch((cause: unknown) => {
    throw new Error("driving a browser needs the optional package playwright-core; install it with npm", {
      cause,
    });
  });
  return chromium
    .launch({
      executablePath,
      headless: !headed,
      chromiumSandbox: canSandbox(),
      handleSIGINT: false,
      handleSIGTERM: false,
      proxy: { server: proxy, bypass: NO_BYPASS },
      args: confiningFlags(authority),
    })
    .catch((cause: unknown) => {
      throw new Error(`cannot start ${executablePath}: ${(cause as Error).message.split("\n")[0]}`, {
        cause,
      });
    });
}
