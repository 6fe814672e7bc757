// Finds a Chromium on this system, and starts it so that it can reach nothing but a proxy.
import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { basename, delimiter, join } from "node:path";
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
/** What a browser that is built on Chromium calls itself. */
const CHROMIUM_NAME = /chrom(?:e|ium)|edge|brave|vivaldi/i;
/** Usual values of `BROWSER` that are not typing mistakes, even if no such program is installed. */
const OTHER_OPENER = /^(?:none|false|firefox.*|safari|lynx|links|w3m|open|xdg-open|wslview)$/i;
const VERSION_TIMEOUT_MS = 20_000;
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

function findProgram(name: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const paths = basename(name) === name ? folders.map((folder) => join(folder, name)) : [name];
  return paths.find(isExecutable);
}

/** Any other browser would ignore the switches that confine it, and would open the live web. */
function isChromium(path: string): boolean {
  // On Windows, Chromium answers `--version` by opening a window.
  if (process.platform === "win32") return CHROMIUM_NAME.test(basename(path));
  const { stdout } = spawnSync(path, ["--version"], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
    timeout: VERSION_TIMEOUT_MS,
  });
  return CHROMIUM_NAME.test(stdout ?? "");
}

/**
 * The Chromium that the `BROWSER` variable names, if it names one. By convention that variable names any program that
 * opens URLs, or a list of such commands, so another program there is no mistake and is passed over.
 */
function chromiumFromEnvironment(setting: string): string | undefined {
  const whole = findProgram(setting);
  const names = setting.split(delimiter).map((command) => command.trim().split(" ")[0]!);
  const programs = whole ? [whole] : names.flatMap((name) => findProgram(name) ?? []);
  if (programs.length > 0 || names.some((name) => OTHER_OPENER.test(basename(name))))
    return programs.find(isChromium);
  throw new WarcsmithError(
    "browser-missing",
    `BROWSER is ${setting}, which is no program; ${INSTALL_ADVICE}`,
  );
}

/** The path of the Chromium that the `BROWSER` variable names, or else of one on this system. */
export function findBrowser(): string {
  const { BROWSER } = process.env;
  const named = BROWSER ? chromiumFromEnvironment(BROWSER) : undefined;
  const path = named ?? [...PROGRAM_NAMES, ...INSTALL_PATHS].map(findProgram).find(Boolean);
  if (path) return path;
  const aside = BROWSER ? ` (BROWSER is ${BROWSER}, which is not one)` : "";
  throw new WarcsmithError("browser-missing", `no Chromium or Chrome was found${aside}; ${INSTALL_ADVICE}`);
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
    throw new WarcsmithError("browser-missing", "a visible browser needs a display, and DISPLAY is not set");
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
