// The public way to make a WACZ. It loads `build.ts` on first use, because the ZIP and HTML libraries which that
// imports would slow down the start of every program.
import type { Sources } from "../../storage/node/open.js";
import type { WaczOptions, WaczSummary } from "./build.js";
import { OptionError } from "../../message/error.js";
import { requirePath } from "../../storage/node/output-path.js";

/** Packs archives into a WACZ 1.1.1 package at `path`, with an index and a list of pages. */
export async function createWacz(
  sources: Sources,
  path: string,
  options: WaczOptions = {},
): Promise<WaczSummary> {
  requirePath(path);
  if (/\.(?:gz|zst)$/i.test(path))
    throw new OptionError(`${path} is named as a compressed file, but a WACZ is a zip file`);
  const { buildWacz } = await import("./build.js");
  return buildWacz(sources, path, options);
}
