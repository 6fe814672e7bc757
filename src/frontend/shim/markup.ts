// Intercepts the ways in which scripts put markup or source text into a document.
import { rewriteCss } from "../../replay/rewrite/css.js";
import { rewriteHtml, REWRITTEN_ATTRIBUTES } from "../../replay/rewrite/html.js";
import { rewriteImportMap } from "../../replay/rewrite/import-map.js";
import { mapArgument, mapProperty, wrapMethod } from "./intercept.js";
import type { Realm } from "./realm.js";

/** Elements whose `innerHTML` is text, not markup. `<style>` is one too, but its text is rewritten as CSS. */
const RAW_TEXT_ELEMENT = /^(?:script|textarea|title)$/;
/** A start tag at the end of a text that has not been closed yet. The group is its name, up to any hyphen. */
const UNFINISHED_TAG = /<([a-z]\w*)(?:-[\w-]*)?\s[^<>]*$/i;

/** Rewrites the HTML, CSS and import maps that scripts insert as text. */
export function shimMarkup(realm: Realm): void {
  const { global, rewrite } = realm;
  const rewriteMarkup = (html: unknown): string => rewriteHtml(String(html), realm.htmlOptions);
  const rewriteStyle = (css: unknown): string => rewriteCss(String(css), rewrite);

  function rewriteElementText(text: unknown, element: Element): unknown {
    if (element.localName === "style") return text && rewriteStyle(text);
    const isImportMap = element.localName === "script" && element.getAttribute("type") === "importmap";
    return isImportMap ? rewriteImportMap(String(text), rewrite) : text;
  }

  function rewriteInnerHtml(html: unknown, element: Element): unknown {
    if (html === null) return html;
    const holdsText = element.localName === "style" || RAW_TEXT_ELEMENT.test(element.localName);
    return holdsText ? rewriteElementText(html, element) : rewriteMarkup(html);
  }

  mapProperty(global.HTMLScriptElement.prototype, "text", { write: rewriteElementText });
  mapProperty(global.HTMLScriptElement.prototype, "textContent", { write: rewriteElementText });
  mapProperty(global.Node.prototype, "textContent", { write: rewriteElementText });
  mapProperty(global.Element.prototype, "innerHTML", { write: rewriteInnerHtml });
  mapProperty(global.Element.prototype, "outerHTML", { write: rewriteMarkup });
  mapProperty(global.ShadowRoot.prototype, "innerHTML", { write: (html) => rewriteMarkup(html ?? "") });
  mapArgument(global.Element.prototype, "insertAdjacentHTML", 1, rewriteMarkup);
  mapArgument(global.Element.prototype, "setHTMLUnsafe", 0, rewriteMarkup);
  mapArgument(global.Range.prototype, "createContextualFragment", 0, rewriteMarkup);
  wrapMethod(global.DOMParser.prototype, "parseFromString", (original, [text, type]) =>
    original(type === "text/html" ? rewriteMarkup(text) : text, type),
  );
  shimDocumentWrite(global.Document.prototype, rewriteMarkup);
}

/** Old scripts write one tag in several calls, so an unfinished tag that may hold a URL is held back until it ends. */
function shimDocumentWrite(prototype: Document, rewriteMarkup: (html: string) => string): void {
  const heldBack = new WeakMap<Document, string>();
  for (const name of ["write", "writeln"]) {
    wrapMethod<Document>(prototype, name, (original, texts, document) => {
      const html = (heldBack.get(document) ?? "") + texts.join("");
      const tag = UNFINISHED_TAG.exec(html);
      const end = tag && REWRITTEN_ATTRIBUTES.has(tag[1]!.toLowerCase()) ? tag.index : html.length;
      heldBack.set(document, html.slice(end));
      original(rewriteMarkup(html.slice(0, end)));
    });
  }
}
