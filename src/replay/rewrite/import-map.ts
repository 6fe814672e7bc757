import type { UrlRewriter } from "./css.js";

/** Rewrites a module specifier that is a URL. A bare name such as "react" stays, since the import map resolves it. */
export function rewriteSpecifier(specifier: string, rewrite: UrlRewriter): string {
  return /^(?:\.{0,2}\/|https?:)/i.test(specifier) ? rewrite(specifier) : specifier;
}

/**
 * Rewrites the JSON of an import map. Keys are rewritten as well as targets, because they have to match the rewritten
 * specifiers in scripts. The `integrity` section is dropped, because rewritten modules no longer match their hashes.
 */
export function rewriteImportMap(json: string, rewrite: UrlRewriter): string {
  function rewriteEntries(map: unknown, rewriteValue: (value: unknown) => unknown): object {
    const entries = Object.entries(map as object);
    return Object.fromEntries(
      entries.map(([key, value]) => [rewriteSpecifier(key, rewrite), rewriteValue(value)]),
    );
  }
  function rewriteTarget(target: unknown): unknown {
    return typeof target === "string" ? rewriteSpecifier(target, rewrite) : target;
  }
  try {
    const { imports = {}, scopes = {} } = JSON.parse(json) as { imports?: object; scopes?: object };
    const rewritten = {
      imports: rewriteEntries(imports, rewriteTarget),
      scopes: rewriteEntries(scopes, (scope) => rewriteEntries(scope, rewriteTarget)),
    };
    // A literal "<" could close the script element that holds the map.
    return JSON.stringify(rewritten).replaceAll("<", "\\u003c");
  } catch {
    return json; // Browsers ignore an invalid import map too.
  }
}
