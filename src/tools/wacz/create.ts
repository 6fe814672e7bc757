import type { Sources } from "../../storage/node/open.js";
import type { WaczOptions, WaczSummary } from "./build.js";

/** Packs archives into a WACZ 1.1.1, with an index and a list of pages. */
export async function createWacz(
  sources: Sources,
  path: string,
  options: WaczOptions = {},
): Promise<WaczSummary> {
  // The ZIP and HTML libraries would slow every program's start.
  return (await import("./build.js")).buildWacz(sources, path, options);
}
