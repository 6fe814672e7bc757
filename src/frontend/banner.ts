// The page around an archived one. It believes nothing from the frame that the frame's origin does not bear out.
import type { BannerSetup, Neighbours, PageNews } from "../replay/client-setup.js";
import { addressesOf, parseUrl } from "../replay/rewrite/addresses.js";
import { formatTimestamp } from "./dates.js";

const PROBE_MS = 2000;
const setup = JSON.parse(document.body.dataset.setup!) as BannerSetup;
const addresses = addressesOf(setup.layout);
const frame = document.querySelector("iframe")!;
const part = (id: string): HTMLAnchorElement => document.getElementById(id) as HTMLAnchorElement;
/** What this page's own address starts with, before the archived URL. */
const ownPrefix =
  "root" in setup.layout
    ? `${location.origin}/`
    : `${setup.home}${/(\d+)mp_\/$/.exec(setup.layout.prefix)![1]}/`;

function showUrl(url: string): void {
  part("url").textContent = url;
  history.replaceState(null, "", ownPrefix + url);
}

let asked = 0;
async function showCapture(url: string): Promise<void> {
  const turn = ++asked;
  const response = await fetch(setup.neighbours + url.split("#")[0]!);
  const { current, previous, next } = (response.ok ? await response.json() : {}) as Neighbours;
  if (turn !== asked) return;
  part("date").textContent = current
    ? `${formatTimestamp(current.timestamp)} UTC`
    : response.ok
      ? "Not archived"
      : "Unreadable";
  for (const [id, capture] of Object.entries({ previous, next, permalink: current, date: current })) {
    if (capture) part(id).href = `${setup.home}${id === "date" ? "*" : capture.timestamp}/${capture.url}`;
    else part(id).removeAttribute("href");
  }
}

/** Where the frame is going. An image or a text file has no shim to say that it has arrived. */
let destination: string | undefined;

addEventListener("message", ({ source, origin, data }: MessageEvent<Partial<PageNews> | undefined>) => {
  const { warcsmith, title } = data ?? {};
  const url = parseUrl(String(data?.url))?.href;
  if (source !== frame.contentWindow || !warcsmith || !url || !/^https?:/.test(url)) return;
  if (warcsmith === "leaving") return void (destination = url);
  if (parseUrl(addresses.toReplay(url))?.origin !== origin) return;
  document.title = String(title || url);
  showUrl(url);
  if (warcsmith !== "loaded") return;
  destination = undefined;
  void showCapture(url);
});

frame.addEventListener("load", () => {
  if (destination === undefined) return;
  showUrl(destination);
  void showCapture(destination);
  destination = undefined;
});

async function start(): Promise<void> {
  const url = setup.url + location.hash;
  const probe = (host: string): Promise<unknown> =>
    fetch(`http://${host}/__warcsmith/ping`, {
      mode: "no-cors",
      signal: AbortSignal.timeout(PROBE_MS),
    }).catch(() => undefined);
  if (setup.probe && (await probe(setup.probe))) return location.replace(`http://${setup.probe}/${url}`);
  frame.src = addresses.toReplay(url);
  return showCapture(url);
}

void start();
