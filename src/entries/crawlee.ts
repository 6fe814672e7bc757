// `warcsmith/crawlee`: recording the traffic of a Crawlee crawler.
export { WarcHttpClient } from "../capture/crawlee.js";
