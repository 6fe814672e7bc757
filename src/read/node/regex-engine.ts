// Loads the regular expression engine of filters. It loads on first use because it is large, and synchronously because
// `compileFilter` is synchronous.
import type * as Re2 from "re2js";
import { require as requireAtRunTime } from "../../runtime/require.js";

export function loadRegexEngine(): typeof Re2.RE2JS {
  try {
    // A bundler sees this plain call, and includes the package.
    return (require("re2js") as typeof Re2).RE2JS;
  } catch {
    // An ES module that is not bundled has no `require` of its own.
    return (requireAtRunTime("re2js") as typeof Re2).RE2JS;
  }
}
