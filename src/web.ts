export * from "./portable.js";
export {
  compileFilter,
  readRecord,
  readResponses,
  readWarc,
  readWarcinfo,
  type WarcSource,
} from "./web/read.js";
export { createWarc, type WebWriteOptions } from "./web/write.js";
