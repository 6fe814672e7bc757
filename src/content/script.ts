import { parse } from "es-module-lexer";
import type { OnReference } from "./references.js";

const IS_URL = /^(?:\.{0,2}\/|https?:)/i;

/** Finds the modules that a script imports by a literal URL. Bare names are the import map's business. */
export function scanScript(source: string, onReference: OnReference): void {
  if (!source.includes("import") && !source.includes("export")) return;
  try {
    for (const { specifier } of parse(source)[0]) {
      if (specifier && IS_URL.test(specifier) && !specifier.includes("*")) onReference(specifier, "asset");
    }
  } catch {
    // A browser could not run it either.
  }
}

/** Finds the modules that an import map names. An entry for a whole folder names none. */
export function scanImportMap(json: string, onReference: OnReference): void {
  try {
    const { imports = {}, scopes = {} } = JSON.parse(json) as {
      imports?: object;
      scopes?: Record<string, object>;
    };
    for (const target of [imports, ...Object.values(scopes)].flatMap((map): unknown[] =>
      Object.values(map),
    )) {
      if (typeof target === "string" && !target.endsWith("/")) onReference(target, "asset");
    }
  } catch {
    // A browser ignores it too.
  }
}
