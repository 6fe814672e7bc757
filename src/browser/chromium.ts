// Finds a Chromium on this system, and starts it so that it can reach nothing but a proxy.
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import type { Browser } from "playwright-core";
import { messageOf, WarcsmithError } from "../message/error.js";
import type { Authority } from "../net/authority.js";

/** The programs to look for on the PATH, in order of preference. */
const PROGRAM_NAMES = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
  "microsoft-edge",
  "brave-browser",
];
/** Where browsers are installed on macOS and Windows, which do not put them on the PATH. */
const INSTALL_PATHS = [
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
  "C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe",
];
const INSTALL_ADVICE =
  "install one (apt install chromium, or brew install --cask chromium), or set BROWSER to its path";

/** An entry for Chromium's proxy bypass list. Without it, Chromium connects to loopback directly, past any proxy. */
export const NO_BYPASS = "<-loopback>";

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The path of the browser that the `BROWSER` variable names, or else of a Chromium on this system. */
export function findBrowser(): string {
  const { BROWSER, PATH = "" } = process.env;
  const pathsOf = (name: string): string[] => PATH.split(delimiter).map((folder) => join(folder, name));
  const candidates = BROWSER
    ? [BROWSER, ...pathsOf(BROWSER)]
    : [...PROGRAM_NAMES.flatMap(pathsOf), ...INSTALL_PATHS];
  const path = candidates.find(isExecutable);
  if (path) return path;
  const problem = BROWSER ? `BROWSER is ${BROWSER}, which is no program` : "no Chromium or Chrome was found";
  throw new WarcsmithError("browser-missing", `${problem}; ${INSTALL_ADVICE}`);
}

/** The Chromium switches that block every connection except to a proxy on loopback, and trust its certificates. */
export function confiningFlags(authority: Authority): string[] {
  return [
    `--ignore-certificate-errors-spki-list=${authority.leafKeyHash}`,
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
  ];
}

/** Whether Chromium can use its sandbox, which it cannot when it runs as root. */
export function canSandbox(): boolean {
  return process.getuid?.() !== 0;
}

/** Throws if there is no display on which a browser's window could be shown. */
export function requireDisplay(): void {
  if (process.platform === "linux" && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY)
    throw new WarcsmithError("browser-failed", "a visible browser needs a display, and DISPLAY is not set");
}

/** Starts Chromium under Playwright's control, with all its traffic going to the proxy at `proxyUrl`. */
export async function launchChromium(
  proxyUrl: string,
  authority: Authority,
  headed = false,
): Promise<Browser> {
  const executablePath = findBrowser();
  if (headed) requireDisplay();
  const { chromium } = await import("playwright-core").catch((cause: unknown) => {
    const message = "driving a browser needs the optional package playwright-core; install it with npm";
    throw new WarcsmithError("missing-dependency", message, { cause });
  });
  try {
    return await chromium.launch({
      executablePath,
      headless: !headed,
      chromiumSandbox: canSandbox(),
      // The caller handles these signals, so that it can finish its archive before the browser closes.
      handleSIGINT: false,
      handleSIGTERM: false,
      proxy: { server: proxyUrl, bypass: NO_BYPASS },
      args: confiningFlags(authority),
    });
  } catch (cause) {
    const [firstLine] = messageOf(cause).split("\n");
    throw new WarcsmithError("browser-failed", `cannot start ${executablePath}: ${firstLine}`, { cause });
  }
}
