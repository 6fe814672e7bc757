import { parse } from "es-module-lexer";
import { Edits } from "../../content/edits.js";
import type { Rewrite } from "./css.js";
import { rewriteSpecifier } from "./import-map.js";

function lex(source: string): ReturnType<typeof parse> | undefined {
  try {
    return parse(source);
  } catch {
    return undefined; // A browser could not run it either.
  }
}

/**
 * Rewrites what a script imports, and nothing else: wrapping a script, or replacing text in it, breaks modules and
 * hydration. A computed `import()` goes through the shim, which could not otherwise see it.
 */
export function rewriteScript(source: string, rewrite: Rewrite): string {
  if (!source.includes("import") && !source.includes("export")) return source;
  const edits = new Edits(source);
  for (const found of lex(source)?.[0] ?? []) {
    const { start, end, specifier } = found;
    if (found.type === "import-meta") continue;
    if (found.type === "dynamic" && (specifier === undefined || found.glob)) {
      edits.replace(start, start, "(globalThis.__warcsmithImport||String)(");
      edits.replace(end, end, ")");
      continue;
    }
    const rewritten = rewriteSpecifier(specifier!, rewrite);
    const quotes = found.type === "dynamic" ? 0 : 1;
    if (rewritten !== specifier) edits.replace(start - quotes, end + quotes, JSON.stringify(rewritten));
  }
  return edits.toString();
}

/** A worker's script, with the shim before it. Nothing in the request says whether it will run as a module. */
export function withWorkerShim(source: string, shimUrl: string, shim: () => string): string {
  const body = source.replace(/^(?:\xef\xbb\xbf)?(?:#!.*)?/, "");
  if (lex(body)?.[3]) return `import ${JSON.stringify(shimUrl)};${body}`;
  const isStrict = /^(?:\s|\/\/.*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*["']use strict["']/.test(
    body.slice(0, 10_000),
  );
  return `${isStrict ? '"use strict";' : ""}${shim()}\n${body}`;
}
