export { browse, type BrowseOptions } from "./replay/browse.js";
export type { ProxyOptions } from "./replay/fronts/proxy.js";
export { type Screenshot, type ScreenshotOptions, screenshots } from "./replay/screenshots.js";
export { type ReplayServer, serve, type ServeOptions } from "./replay/server.js";
