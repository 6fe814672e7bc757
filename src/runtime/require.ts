import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** Loads a package or a built-in module when it is first needed. Most runs need few, and start-up time counts. */
export const require: NodeJS.Require = createRequire(import.meta.url);

/** The path of one of the package's built files. */
export function builtFile(...path: string[]): string {
  return join(dirname(require.resolve("warcsmith/package.json")), "dist", ...path);
}
