// The entry point `warcsmith/web`: reading and writing in a browser. Nothing here may import from Node.
export * from "./portable.js";
export {
  compileFilter,
  readRecord,
  readResponses,
  readWarc,
  readWarcinfo,
  type WarcSource,
} from "../read/web.js";
export { createWarc, type WebWriteOptions } from "../write/web.js";
