// Finds the modules that JavaScript and import maps refer to.
import { parse } from "es-module-lexer";
import type { OnReference } from "./references.js";

/** A specifier that is a URL. A bare name such as `react` gets its URL from an import map. */
const URL_SPECIFIER = /^(?:\.{0,2}\/|https?:)/i;

/** Reports the modules that a script imports by a literal URL. */
export function scanScript(source: string, onReference: OnReference): void {
  if (!source.includes("import") && !source.includes("export")) return;
  try {
    const [imports] = parse(source);
    for (const { specifier } of imports) {
      // The lexer puts "*" in place of each expression in a template literal.
      if (specifier && URL_SPECIFIER.test(specifier) && !specifier.includes("*"))
        onReference(specifier, "asset");
    }
  } catch {
    // The script has a syntax error, so a browser would import nothing either.
  }
}

interface ImportMap {
  readonly imports?: Record<string, unknown>;
  readonly scopes?: Record<string, Record<string, unknown>>;
}

/** Reports the modules that an import map names. An entry that ends in a slash maps a folder, and is skipped. */
export function scanImportMap(json: string, onReference: OnReference): void {
  try {
    const { imports = {}, scopes = {} } = JSON.parse(json) as ImportMap;
    const targets = [imports, ...Object.values(scopes)].flatMap((specifiers) => Object.values(specifiers));
    for (const target of targets) {
      if (typeof target === "string" && !target.endsWith("/")) onReference(target, "asset");
    }
  } catch {
    // The map is invalid, so a browser ignores it too.
  }
}
