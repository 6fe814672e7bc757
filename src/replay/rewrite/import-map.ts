import type { Rewrite } from "./css.js";

/** A specifier that is no URL is a name, which only the import map gives a meaning. */
export function rewriteSpecifier(specifier: string, rewrite: Rewrite): string {
  return /^(?:\.{0,2}\/|https?:)/i.test(specifier) ? rewrite(specifier) : specifier;
}

/** Rewrites names as well as targets, since the specifiers that have to match them are rewritten. Drops `integrity`. */
export function rewriteImportMap(json: string, rewrite: Rewrite): string {
  const each = (map: object, value: (item: unknown) => unknown): object =>
    Object.fromEntries(
      Object.entries(map).map(([name, item]) => [rewriteSpecifier(name, rewrite), value(item)]),
    );
  const targets = (map: unknown): object =>
    each(map as object, (target) =>
      typeof target === "string" ? rewriteSpecifier(target, rewrite) : target,
    );
  try {
    const { imports = {}, scopes = {} } = JSON.parse(json) as { imports?: object; scopes?: object };
    return JSON.stringify({ imports: targets(imports), scopes: each(scopes, targets) }).replaceAll(
      "<",
      "\\u003c",
    );
  } catch {
    return json; // A browser ignores it too.
  }
}
