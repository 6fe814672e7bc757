export { WarcHttpClient } from "../capture/crawlee.js";
