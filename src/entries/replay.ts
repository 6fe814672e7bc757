export { audit } from "../replay/audit.js";
export type { Need } from "../replay/need.js";
export { browse, type BrowseOptions } from "../server/browse.js";
export type { ProxyOptions } from "../replay/fronts/proxy.js";
export { type Screenshot, type ScreenshotOptions, screenshots } from "../server/screenshots.js";
export type { ReplayServer, ServeOptions } from "../server/server.js";
export { serve } from "../server/serve.js";
