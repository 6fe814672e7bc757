export { audit } from "./replay/audit.js";
export type { Need } from "./replay/need.js";
export { browse, type BrowseOptions } from "./replay/browse.js";
export type { ProxyOptions } from "./replay/fronts/proxy.js";
export { type Screenshot, type ScreenshotOptions, screenshots } from "./replay/screenshots.js";
export type { ReplayServer, ServeOptions } from "./replay/server.js";
export { serve } from "./ui/server.js";
