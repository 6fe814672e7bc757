// The script of the banner, the page that frames an archived one. The archived page is not trusted, so the banner
// shows a URL that the page reports as loaded only if the message comes from the origin at which that URL is replayed.
import type { BannerSetup, NavigationMessage, AdjacentCaptures } from "../replay/client-setup.js";
import { addressesOf, OWN_PATH, parseUrl } from "../replay/rewrite/addresses.js";
import { formatTimestamp } from "./dates.js";

const PROBE_TIMEOUT_MS = 2000;

const setup = JSON.parse(document.body.dataset.setup!) as BannerSetup;
const addresses = addressesOf(setup.layout);
const frame = document.querySelector("iframe")!;

/** Counts the requests for capture details, so that a late reply to an earlier one can be ignored. */
let requestCount = 0;
/** The URL that the frame is navigating to. An image or a text file has no shim to report that it has loaded. */
let pendingUrl: string | undefined;

/** Returns the part of the banner's own address that comes before the archived URL. */
function bannerPrefix(): string {
  if ("root" in setup.layout) return `${location.origin}/`;
  const timestamp = /(\d+)mp_\/$/.exec(setup.layout.prefix)![1];
  return `${setup.home}${timestamp}/`;
}

function showUrl(url: string): void {
  document.getElementById("url")!.textContent = url;
  history.replaceState(null, "", bannerPrefix() + url);
}

/** Points one of the banner's links at a path in the collection, or disables the link. */
function setLink(id: string, path: string | undefined): void {
  const link = document.getElementById(id)!;
  if (path === undefined) link.removeAttribute("href");
  else link.setAttribute("href", setup.home + path);
}

/** Shows the date of a URL's current capture, and links to the captures before and after it. */
async function showCaptureDetails(url: string): Promise<void> {
  requestCount++;
  const requestNumber = requestCount;
  const response = await fetch(setup.neighbours + url.split("#")[0]!);
  const { current, previous, next } = (response.ok ? await response.json() : {}) as AdjacentCaptures;
  if (requestNumber !== requestCount) return;
  const noDate = response.ok ? "Not archived" : "Unreadable";
  document.getElementById("date")!.textContent = current
    ? `${formatTimestamp(current.timestamp)} UTC`
    : noDate;
  setLink("date", current && `*/${current.url}`);
  setLink("permalink", current && `${current.timestamp}/${current.url}`);
  setLink("previous", previous && `${previous.timestamp}/${previous.url}`);
  setLink("next", next && `${next.timestamp}/${next.url}`);
}

function onMessage({ source, origin, data }: MessageEvent<Partial<NavigationMessage> | undefined>): void {
  const { warcsmith: kind, title } = data ?? {};
  const url = parseUrl(String(data?.url))?.href;
  if (source !== frame.contentWindow || !kind || !url || !/^https?:/.test(url)) return;
  if (kind === "leaving") {
    pendingUrl = url;
    return;
  }
  if (parseUrl(addresses.toReplay(url))?.origin !== origin) return;
  document.title = String(title || url);
  showUrl(url);
  if (kind !== "loaded") return;
  pendingUrl = undefined;
  void showCaptureDetails(url);
}

function onFrameLoad(): void {
  if (pendingUrl === undefined) return;
  showUrl(pendingUrl);
  void showCaptureDetails(pendingUrl);
  pendingUrl = undefined;
}

async function isReachable(host: string): Promise<boolean> {
  try {
    await fetch(`http://${host}${OWN_PATH}ping`, {
      mode: "no-cors",
      signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
    });
    return true;
  } catch {
    return false;
  }
}

async function start(): Promise<void> {
  const url = setup.url + location.hash;
  // Replay is more faithful with an origin for each site, but not every browser resolves the subdomains for that.
  if (setup.probe && (await isReachable(setup.probe))) {
    location.replace(`http://${setup.probe}/${url}`);
    return;
  }
  frame.src = addresses.toReplay(url);
  await showCaptureDetails(url);
}

addEventListener("message", onMessage);
frame.addEventListener("load", onFrameLoad);
void start();
