// Intercepts the ways in which scripts add CSS to a document.
import { rewriteCss } from "../../replay/rewrite/css.js";
import { mapArgument, mapProperty, wrapMethod } from "./intercept.js";
import type { GlobalScope, Realm } from "./realm.js";

/** Rewrites the URLs in the CSS that scripts add. */
export function shimStyles({ global, rewrite }: Realm): void {
  const rewriteStyle = (css: unknown): string => rewriteCss(String(css), rewrite);
  for (const name of ["insertRule", "replace", "replaceSync"])
    mapArgument(global.CSSStyleSheet.prototype, name, 0, rewriteStyle);
  mapArgument(
    global.CSSStyleDeclaration.prototype,
    "setProperty",
    1,
    (value) => value && rewriteStyle(value),
  );
  mapProperty(global.CSSStyleDeclaration.prototype, "cssText", { write: rewriteStyle });
  mapArgument(global, "FontFace", 1, (source) =>
    typeof source === "string" ? rewriteStyle(source) : source,
  );
  observeStyles(global, rewriteStyle);
}

/**
 * Rewrites CSS that has no setter to wrap: `style.background = …` and the text nodes of a `<style>` element. The
 * browser loads their images only at the next layout, and a mutation observer runs before that.
 */
function observeStyles(global: GlobalScope, rewriteStyle: (css: string) => string): void {
  function rewriteElement(element: Element): void {
    const style = element.getAttribute("style");
    // The shim has wrapped `setAttribute`, so setting the same value again rewrites it.
    if (style?.includes("/") && rewriteStyle(style) !== style) element.setAttribute("style", style);
    if (element.localName !== "style") return;
    for (const textNode of element.childNodes) {
      const rewritten = rewriteStyle(textNode.nodeValue ?? "");
      if (rewritten !== textNode.nodeValue) textNode.nodeValue = rewritten;
    }
  }

  function rewriteSubtree(root: Element): void {
    rewriteElement(root);
    for (const element of root.querySelectorAll('style, [style*="url("]')) rewriteElement(element);
  }

  const observer = new global.MutationObserver((mutations) => {
    for (const { target, addedNodes } of mutations) {
      if (target instanceof global.Element) rewriteElement(target);
      for (const node of addedNodes) if (node instanceof global.Element) rewriteSubtree(node);
    }
  });
  const options = { subtree: true, childList: true, attributeFilter: ["style"] };
  observer.observe(global.document, options);
  wrapMethod(global.Element.prototype, "attachShadow", (original, args) => {
    const root = original(...args) as ShadowRoot;
    observer.observe(root, options);
    return root;
  });
}
