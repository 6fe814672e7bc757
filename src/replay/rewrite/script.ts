// Rewrites the imports of scripts, and adds the shim to the scripts of workers.
import { parse } from "es-module-lexer";
import { Edits } from "../../content/edits.js";
import type { UrlRewriter } from "./css.js";
import { rewriteSpecifier } from "./import-map.js";

/** A UTF-8 byte order mark and a `#!` line, which are valid only at the very start of a script. */
const SCRIPT_PREAMBLE = /^(?:\xef\xbb\xbf)?(?:#!.*)?/;
/** A "use strict" directive, after any whitespace and comments. */
const STRICT_DIRECTIVE = /^(?:\s|\/\/.*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*["']use strict["']/;
/** How far into a script to look for that directive. */
const MAX_DIRECTIVE_OFFSET = 10_000;

interface ModuleSyntax {
  readonly imports: ReturnType<typeof parse>[0];
  /** Whether the script has statements that only a module may have. */
  readonly isModule: boolean;
}

function findModuleSyntax(source: string): ModuleSyntax {
  try {
    const [imports, , , isModule] = parse(source);
    return { imports, isModule };
  } catch {
    return { imports: [], isModule: false }; // A browser could not run this script either.
  }
}

/**
 * Rewrites the URLs that a script imports. Nothing else changes, because wrapping a script or replacing text in it
 * breaks modules and hydration. The argument of a computed `import()` is passed through the shim, which has no other
 * way to intercept it.
 */
export function rewriteScript(source: string, rewrite: UrlRewriter): string {
  if (!source.includes("import") && !source.includes("export")) return source;
  const edits = new Edits(source);
  for (const imported of findModuleSyntax(source).imports) {
    const { start, end, specifier } = imported;
    if (imported.type === "import-meta") continue;
    if (imported.type === "dynamic" && (specifier === undefined || imported.glob)) {
      edits.replace(start, start, "(globalThis.__warcsmithImport||String)(");
      edits.replace(end, end, ")");
      continue;
    }
    const rewritten = rewriteSpecifier(specifier!, rewrite);
    if (rewritten === specifier) continue;
    // The lexer's span includes the quotes for a dynamic import, but not for a static one.
    const quoteLength = imported.type === "dynamic" ? 0 : 1;
    edits.replace(start - quoteLength, end + quoteLength, JSON.stringify(rewritten));
  }
  return edits.toString();
}

/**
 * Puts the shim before a worker's script. The request does not say whether the script will run as a module, so a
 * script with module syntax imports the shim, and any other gets the shim's source, which works in both cases.
 */
export function withWorkerShim(source: string, shimUrl: string, shimSource: () => string): string {
  const body = source.replace(SCRIPT_PREAMBLE, "");
  if (findModuleSyntax(body).isModule) return `import ${JSON.stringify(shimUrl)};${body}`;
  // The directive counts only as the first statement, so it is repeated before the shim.
  const directive = STRICT_DIRECTIVE.test(body.slice(0, MAX_DIRECTIVE_OFFSET)) ? '"use strict";' : "";
  return `${directive}${shimSource()}\n${body}`;
}
