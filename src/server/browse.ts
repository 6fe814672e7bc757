import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { withScheme } from "../store/capture.js";
import type { Store } from "../store/store.js";
import { canSandbox, confiningFlags, findBrowser, NO_BYPASS, requireDisplay } from "../browser/chromium.js";
import { Authority } from "../net/authority.js";
import { pagesIn } from "../replay/pages.js";
import { serveReplay, type ServeOptions } from "./server.js";

export interface BrowseOptions extends Pick<ServeOptions, "onError"> {
  /** The page to open. By default it is the collection's first. */
  readonly url?: string | undefined;
  /** 1 to 14 digits. By default it is the latest. */
  readonly timestamp?: string | undefined;
  /** Closes the browser. */
  readonly signal?: AbortSignal | undefined;
}

/** Opens the user's Chromium on a collection, through the proxy and with a throwaway profile, until it is closed. */
export async function browse(store: Store, name: string, options: BrowseOptions = {}): Promise<void> {
  const { timestamp, signal, onError } = options;
  const collection = await store.collection(name);
  const program = findBrowser();
  requireDisplay();
  const url =
    options.url === undefined ? (await pagesIn(collection).next()).value?.url : withScheme(options.url);
  if (url === undefined) throw new Error(`the collection ${name} has no HTML page; name a URL to open`);
  const authority = await Authority.temporary();
  const server = await serveReplay(store, {
    port: 0,
    proxy: { collection: name, timestamp },
    authority,
    onError,
  });
  const profile = mkdtempSync(join(tmpdir(), "warcsmith-profile-"));
  const flags = [
    `--user-data-dir=${profile}`,
    `--proxy-server=${server.url}`,
    `--proxy-bypass-list=${NO_BYPASS}`,
    ...confiningFlags(authority),
    ...(canSandbox() ? [] : ["--no-sandbox"]),
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    // An archived http page is to stay one.
    "--disable-features=HttpsUpgrades,HttpsFirstBalancedModeAutoEnable",
  ];
  try {
    const child = spawn(program, [...flags, "--", url], { stdio: ["ignore", "ignore", "pipe"] });
    let lastWords = "";
    child.stderr.on("data", (chunk: Buffer) => (lastWords = chunk.toString().trim().split("\n").at(-1)!));
    signal?.addEventListener("abort", () => child.kill());
    const [status] = (await once(child, "exit")) as [number | null];
    child.stderr.destroy();
    if (status && !signal?.aborted) throw new Error(`${program} failed: ${lastWords}`);
  } finally {
    await server.close();
    rmSync(profile, { recursive: true, force: true, maxRetries: 10 });
  }
}
