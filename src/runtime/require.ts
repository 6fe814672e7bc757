// Loads modules on demand and finds the package's own files, whether warcsmith is installed or bundled into a program.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { WarcsmithError } from "../message/error.js";

/**
 * Loads a package or a built-in module synchronously, when it is first needed. Most runs need few of them, and start-up
 * time counts. Bundlers do not follow these calls, so in a bundled program only built-in modules are sure to be found.
 *
 * A CommonJS bundle has no `import.meta.url`, but it has `__filename`.
 */
const requireAtRunTime: NodeJS.Require = createRequire(import.meta.url ?? __filename);

// The variable has another name because Deno does not let a CommonJS file declare its own `require`.
export { requireAtRunTime as require };

/** The path of one of the package's built files. Throws in a bundled program that has left them behind. */
export function builtFile(...path: string[]): string {
  try {
    return join(dirname(requireAtRunTime.resolve("warcsmith/package.json")), "dist", ...path);
  } catch (cause) {
    const message = "this needs files of the installed warcsmith package, which a bundle does not include";
    throw new WarcsmithError("missing-dependency", message, { cause });
  }
}
