// Reads the current view from the browser's address, and moves between views without loading the page again.
import { useEffect, useState } from "preact/hooks";
import type { QueryParams } from "./urls.js";

/** Which view the browser's address names. Each view gets this as its props. */
export interface ViewLocation {
  /** The collection's name. It is empty on the home page. */
  readonly collection: string;
  readonly view: string;
  readonly params: QueryParams;
}

/** The paths that the UI handles itself: `/`, `/NAME/`, and those under `/NAME/_/` or a history's prefix. */
const UI_PATH = /^\/(?:$|[^_/][^/]*\/(?:$|[_*]\/))/;
const ESCAPED_SCHEME = /^[a-z\d+.-]+%3A/i;
/** A URL pattern that starts with `*.`, ends with `*` or is empty, and so stands for many URLs. */
const WILDCARD = /^(?:https?:\/\/)?\*\.|\*$|^$/;

function currentLocation(): ViewLocation {
  const [, collection = "", path = ""] = /^\/([^/]*)\/?(.*)$/s.exec(location.pathname)!;
  if (path.startsWith("*/")) {
    // The query string belongs to the archived URL here.
    const pattern = path.slice("*/".length) + location.search;
    // Unlike `decodeURIComponent`, `URLSearchParams` does not throw on a malformed escape.
    const url = ESCAPED_SCHEME.test(pattern) ? new URLSearchParams(`url=${pattern}`).get("url")! : pattern;
    return { collection, view: WILDCARD.test(pattern) ? "captures" : "history", params: { url } };
  }
  const params = Object.fromEntries(new URLSearchParams(location.search));
  if (!collection) return { collection, view: "home", params };
  return { collection, view: path.slice("_/".length) || "collection", params };
}

/** Shows the view at an address, and adds it to the browser's history. */
export function navigate(url: string): void {
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
  scrollTo(0, 0);
}

/** Shows the view at an address in place of the current entry of the browser's history. */
export function redirect(url: string): void {
  history.replaceState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

function interceptLinkClick(event: MouseEvent): void {
  const href = (event.target as Element).closest("a")?.getAttribute("href");
  const hasModifier = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
  if (event.button !== 0 || hasModifier || !href || !UI_PATH.test(href)) return;
  event.preventDefault();
  navigate(href);
}

/** Starts the router, and returns the current location. Only the root component uses this. */
export function useViewLocation(): ViewLocation {
  const [viewLocation, setViewLocation] = useState(currentLocation);
  useEffect(() => {
    addEventListener("popstate", () => setViewLocation(currentLocation()));
    document.addEventListener("click", interceptLinkClick);
  }, []);
  return viewLocation;
}
