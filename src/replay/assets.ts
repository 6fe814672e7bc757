import { existsSync, readFileSync } from "node:fs";
import { builtFile } from "../runtime/require.js";
import { type Exchange, HttpError, reply } from "./http.js";

const TYPES: Record<string, string> = { js: "text/javascript", css: "text/css", svg: "image/svg+xml" };
const loaded = new Map<string, string>();

/** A file that was built from `src/client`. */
export function asset(name: string): string {
  if (!loaded.has(name)) {
    if (!/^[a-z-]+\.(?:js|css|svg)$/.test(name) || !existsSync(builtFile("frontend", name)))
      throw new HttpError(404, "there is no such file");
    loaded.set(name, readFileSync(builtFile("frontend", name), "utf8"));
  }
  return loaded.get(name)!;
}

export function sendAsset(exchange: Exchange, name: string): void {
  const text = asset(name);
  reply(exchange, 200, `${TYPES[name.split(".")[1]!]}; charset=utf-8`, text);
}

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}
