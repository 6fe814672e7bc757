// The entry point `warcsmith/replay`.
export { audit } from "../replay/audit.js";
export type { Need } from "../replay/need.js";
export { browse, type BrowseOptions } from "../server/browse.js";
export type { ProxyOptions, ServeOptions } from "../server/options.js";
export { type Screenshot, type ScreenshotOptions, screenshots } from "../server/screenshots.js";
export { type ReplayServer, serve } from "../server/serve.js";
