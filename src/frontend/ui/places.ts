// The address of every view and call, and moving between them.
import { useEffect, useState } from "preact/hooks";
import type { CaptureLink } from "../../server/api/answers.js";

export type Params = Readonly<Record<string, string | undefined>>;

export interface Place {
  /** The collection. It is empty on the home page. */
  readonly name: string;
  readonly view: string;
  readonly params: Params;
}

function query(params: Params): string {
  const text = new URLSearchParams(
    Object.entries(params).filter(([, value]) => value) as string[][],
  ).toString();
  return text && `?${text.replace(/%2F|%3A/g, decodeURIComponent)}`;
}

/** A URL as it can stand at the end of a path, where a browser would change some. */
function inPath(url: string): string {
  const isSafe = /^https?:\/\/[^#\\\s]*[^#\\\s*]$/i.test(url) && !/\/(?:\.|%2e){1,2}(?:[/?]|$)/i.test(url);
  return isSafe ? url : encodeURIComponent(url.toWellFormed()).replaceAll("*", "%2A");
}

export const viewUrl = (name: string, view: string, params: Params = {}): string =>
  `/${name}/_/${view}${query(params)}`;
export const apiUrl = (name: string, call: string, params: Params = {}): string =>
  `/_/api/${name && `${name}/`}${call}${query(params)}`;
export const historyUrl = (name: string, url: string): string => `/${name}/*/${inPath(url)}`;

/** Where a capture is best seen: replayed, or else in the inspector. */
export function replayUrl(
  name: string,
  capture: Partial<CaptureLink> & Pick<CaptureLink, "url" | "timestamp">,
): string {
  const { url, timestamp, id, hasLink } = capture;
  return id === undefined || hasLink
    ? `/${name}/${timestamp}/${inPath(url)}`
    : viewUrl(name, "record", { id });
}

function currentPlace(): Place {
  const [, name = "", rest = ""] = /^\/([^/]*)\/?(.*)$/s.exec(location.pathname)!;
  if (!rest.startsWith("*/"))
    return {
      name,
      view: name ? rest.slice(2) || "collection" : "home",
      params: Object.fromEntries(new URLSearchParams(location.search)),
    };
  const written = rest.slice(2) + location.search;
  const url = /^[a-z\d+.-]+%3A/i.test(written) ? new URLSearchParams(`u=${written}`).get("u")! : written;
  return {
    name,
    view: /^(?:https?:\/\/)?\*\.|\*$|^$/.test(written) ? "captures" : "history",
    params: { url },
  };
}

export function go(url: string, how: "push" | "replace" = "push"): void {
  history[`${how}State`](null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
  if (how === "push") scrollTo(0, 0);
}

function followLink(event: MouseEvent): void {
  const link = (event.target as Element).closest("a");
  const isPlain = event.button === 0 && !event.metaKey && !event.ctrlKey && !event.shiftKey && !event.altKey;
  if (!isPlain || !/^\/(?:$|[^_/][^/]*\/(?:$|[_*]\/))/.test(link?.getAttribute("href") ?? "")) return;
  event.preventDefault();
  go(link!.getAttribute("href")!);
}

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    addEventListener("popstate", () => setPlace(currentPlace()));
    document.addEventListener("click", followLink);
  }, []);
  return place;
}
