import { createRequire } from "node:module";

/** Loads a package or a built-in module when it is first needed. Most runs need few, and start-up time counts. */
export const require: NodeJS.Require = createRequire(import.meta.url);
