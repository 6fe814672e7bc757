// The scripts, stylesheets and icons that are built from `src/frontend` and sent to browsers.
import { existsSync, readFileSync } from "node:fs";
import { builtFile } from "../runtime/require.js";
import { type Exchange, HttpError, reply } from "./http.js";

const MEDIA_TYPES: Record<string, string> = { js: "text/javascript", css: "text/css", svg: "image/svg+xml" };
const ASSET_NAME = /^[a-z-]+\.(?:js|css|svg)$/;
const cache = new Map<string, string>();

/** The text of an asset. The name may come from a request: anything but an asset's name is a 404. */
export function readAsset(name: string): string {
  const cached = cache.get(name);
  if (cached !== undefined) return cached;
  if (!ASSET_NAME.test(name) || !existsSync(builtFile("frontend", name)))
    throw new HttpError(404, "there is no such file");
  const text = readFileSync(builtFile("frontend", name), "utf8");
  cache.set(name, text);
  return text;
}

export function sendAsset(exchange: Exchange, name: string): void {
  const text = readAsset(name);
  const extension = name.slice(name.lastIndexOf(".") + 1);
  reply(exchange, 200, `${MEDIA_TYPES[extension]}; charset=utf-8`, text);
}
