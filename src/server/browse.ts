// Opens a collection in the user's Chromium, through the replay proxy.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { canSandbox, confiningFlags, findBrowser, NO_BYPASS, requireDisplay } from "../browser/chromium.js";
import { WarcsmithError } from "../message/error.js";
import { Authority } from "../net/authority.js";
import { htmlPagesOf } from "../replay/pages.js";
import { withScheme } from "../store/capture.js";
import type { Store } from "../store/store.js";
import type { CollectionView } from "../store/view.js";
import { OWNER } from "../store/visibility.js";
import type { ServeOptions } from "./options.js";
import { serve } from "./serve.js";
import { makeTemporaryFolder } from "../storage/node/temporary-folder.js";

/** Which page `browse` opens, and at what time. */
export interface BrowseOptions extends Pick<ServeOptions, "onError"> {
  /** The page to open. The default is the collection's first HTML page. */
  readonly url?: string | undefined;
  /** The time to show, as 1 to 14 digits. By default, the latest captures are shown. */
  readonly timestamp?: string | undefined;
  /** Closes the browser when it is aborted. */
  readonly signal?: AbortSignal | undefined;
}

async function firstPageUrl(view: CollectionView): Promise<string> {
  for await (const page of htmlPagesOf(view)) return page.url;
  throw new WarcsmithError(
    "no-such-capture",
    `the collection ${view.name} has no HTML page; name a URL to open`,
  );
}

function chromiumFlags(profileFolder: string, proxyUrl: string, authority: Authority): string[] {
  return [
    `--user-data-dir=${profileFolder}`,
    `--proxy-server=${proxyUrl}`,
    `--proxy-bypass-list=${NO_BYPASS}`,
    ...confiningFlags(authority),
    ...(canSandbox() ? [] : ["--no-sandbox"]),
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    // A page that was archived over http must not be upgraded to https.
    "--disable-features=HttpsUpgrades,HttpsFirstBalancedModeAutoEnable",
  ];
}

/** Runs the browser until it exits. If it fails, the error has the last line that it printed. */
async function runBrowser(program: string, args: string[], signal: AbortSignal | undefined): Promise<void> {
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"] });
  let lastErrorLine = "";
  child.stderr.on("data", (chunk: Buffer) => {
    lastErrorLine = chunk.toString().trim().split("\n").at(-1)!;
  });
  signal?.addEventListener("abort", () => child.kill());
  const [exitCode] = (await once(child, "exit")) as [number | null];
  child.stderr.destroy();
  if (exitCode && !signal?.aborted)
    throw new WarcsmithError("browser-failed", `${program} failed: ${lastErrorLine}`);
}

/**
 * Opens a collection in the user's Chromium, and waits until the browser is closed. Pages come through the replay
 * proxy, and the browser has a temporary profile.
 */
export async function browse(store: Store, name: string, options: BrowseOptions = {}): Promise<void> {
  const { timestamp, signal, onError } = options;
  const collection = await store.collection(name);
  const program = findBrowser();
  requireDisplay();
  const url =
    options.url === undefined ? await firstPageUrl(collection.viewFor(OWNER)) : withScheme(options.url);
  const authority = await Authority.temporary();
  const server = await serve(store, { port: 0, proxy: { collection: name, timestamp }, authority, onError });
  const profileFolder = makeTemporaryFolder();
  try {
    await runBrowser(program, [...chromiumFlags(profileFolder, server.url, authority), "--", url], signal);
  } finally {
    await server.close();
    rmSync(profileFolder, { recursive: true, force: true, maxRetries: 10 });
  }
}
