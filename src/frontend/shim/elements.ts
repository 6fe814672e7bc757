import { parseUrl } from "../../replay/rewrite/addresses.js";
import { unexpired } from "../../replay/rewrite/cookies.js";
import { rewriteCss } from "../../replay/rewrite/css.js";
import { type HtmlRewriting, rewriteAttribute, rewriteHtml, REWRITTEN } from "../../replay/rewrite/html.js";
import { rewriteImportMap } from "../../replay/rewrite/import-map.js";
import { around, mapArgument, mapProperty, type Realm } from "./realm.js";

const PROPERTIES: Record<string, string> = { formaction: "formAction", imagesrcset: "imageSrcset" };
const HOLDS_ONE_URL = /^(?:(?:xlink:)?href|src|poster|data|background|(?:form)?action)$/;

/** The ways to put a URL, markup or CSS into a document. */
export function shimElements(realm: Realm): void {
  const { global, addresses, rewrite, reveal } = realm;
  const { Element, Document, document } = global;
  const rewriting = (): HtmlRewriting => ({
    base: realm.base,
    rewrite: (reference, base) => addresses.rewrite(reference, base),
    shim: realm.shimUrl,
    isFragment: true,
  });
  const isRewritten = (element: Element, name: string): boolean =>
    name === "style" || (REWRITTEN.get(element.localName.toLowerCase())?.includes(name) ?? false);
  const attribute = (element: Element, given: unknown, value: unknown): unknown => {
    const name = String(given).toLowerCase();
    return isRewritten(element, name) ? rewriteAttribute(name, String(value), rewriting()) : value;
  };
  const css = (text: unknown): string => rewriteCss(String(text), rewrite);
  const markup = (html: unknown): unknown => rewriteHtml(String(html), rewriting());

  around<Element>(Element.prototype, "setAttribute", (original, [name, value], self) =>
    original(name, attribute(self, name, value)),
  );
  around<Element>(Element.prototype, "setAttributeNS", (original, [space, name, value], self) =>
    original(space, name, attribute(self, name, value)),
  );
  around<Element>(Element.prototype, "getAttribute", (original, [name], self) => {
    const value = original(name) as string | null;
    return value !== null && HOLDS_ONE_URL.test(String(name)) && isRewritten(self, String(name))
      ? (addresses.toArchived(value) ?? value)
      : value;
  });
  const done = new Map<object, Set<string>>();
  for (const [tag, names] of REWRITTEN) {
    for (const name of names) {
      const property = PROPERTIES[name] ?? name;
      let owner: object | null = document.createElement(tag);
      while (owner && !Object.hasOwn(owner, property)) owner = Object.getPrototypeOf(owner) as object | null;
      if (!owner || done.get(owner)?.has(property)) continue;
      done.set(owner, (done.get(owner) ?? new Set<string>()).add(property));
      const write = (value: unknown, self: Element): unknown => attribute(self, name, value);
      mapProperty(owner, property, { write, ...(HOLDS_ONE_URL.test(name) && { read: reveal }) });
    }
  }
  // Scripts parse URLs with a link.
  for (const part of ["origin", "protocol", "host", "hostname", "port", "pathname"] as const) {
    const read = (value: string, self: HTMLAnchorElement): string =>
      /^https?:\/\/./.test(self.href) && value !== undefined ? new URL(self.href)[part] : value;
    mapProperty(global.HTMLAnchorElement.prototype, part, { read });
  }
  mapArgument(global, "Audio", 0, (url) => url && rewrite(url));

  const source = (text: unknown, self: Element): unknown =>
    self.localName === "script" && self.getAttribute("type") === "importmap"
      ? rewriteImportMap(String(text), rewrite)
      : text;
  const inner = (html: unknown, self: Element): unknown =>
    html === null
      ? html
      : self.localName === "style"
        ? css(html)
        : /^(?:script|textarea|title)$/.test(self.localName)
          ? source(html, self)
          : markup(html);
  mapProperty(global.HTMLScriptElement.prototype, "text", { write: source });
  mapProperty(global.HTMLScriptElement.prototype, "textContent", { write: source });
  mapProperty(Element.prototype, "innerHTML", { write: inner });
  mapProperty(Element.prototype, "outerHTML", { write: markup });
  mapProperty(global.ShadowRoot.prototype, "innerHTML", { write: (html) => markup(html ?? "") });
  mapArgument(Element.prototype, "insertAdjacentHTML", 1, markup);
  mapArgument(Element.prototype, "setHTMLUnsafe", 0, markup);
  mapArgument(global.Range.prototype, "createContextualFragment", 0, markup);
  around(global.DOMParser.prototype, "parseFromString", (original, [text, type]) =>
    original(type === "text/html" ? markup(text) : text, type),
  );
  shimWrite(Document.prototype, markup);

  for (const name of ["insertRule", "replace", "replaceSync"])
    mapArgument(global.CSSStyleSheet.prototype, name, 0, css);
  mapArgument(global.CSSStyleDeclaration.prototype, "setProperty", 1, (value) => value && css(value));
  mapProperty(global.CSSStyleDeclaration.prototype, "cssText", { write: css });
  mapArgument(global, "FontFace", 1, (source) => (typeof source === "string" ? css(source) : source));
  mapProperty(global.Node.prototype, "textContent", {
    write: (text, self: Element) => (text && self.localName === "style" ? css(text) : source(text, self)),
  });
  watchStyles(realm, css);
  // In a sandbox, setting this throws, and many old pages start by doing so.
  let domain: string | undefined;
  Object.defineProperty(Document.prototype, "domain", {
    configurable: true,
    get: () => domain ?? parseUrl(realm.base)?.hostname ?? "",
    set(value) {
      domain = String(value);
    },
  });
  mapProperty(Document.prototype, "cookie", {
    write: (value) => addresses.cookie(unexpired(String(value), new global.Date()), realm.base),
  });
}

/** Old scripts write a tag in pieces, so an unfinished one waits for the rest. */
function shimWrite(prototype: Document, markup: (html: unknown) => unknown): void {
  const unfinished = new WeakMap<Document, string>();
  const write = (original: (html: unknown) => unknown, text: string, self: Document): void => {
    const html = (unfinished.get(self) ?? "") + text;
    const cut = /<[a-z][\w-]*\s[^<>]*$/i.exec(html)?.index ?? html.length;
    const isTag = cut < html.length && REWRITTEN.has(/\w+/.exec(html.slice(cut))![0].toLowerCase());
    unfinished.set(self, isTag ? html.slice(cut) : "");
    original(markup(isTag ? html.slice(0, cut) : html));
  };
  around<Document>(prototype, "write", (original, parts, self) => write(original, parts.join(""), self));
  around<Document>(prototype, "writeln", (original, parts, self) => write(original, parts.join(""), self));
}

/**
 * `style.background = …` and a stylesheet's text nodes have no setter to wrap. The browser loads their images only when
 * it next lays the page out, and an observer comes before that.
 */
function watchStyles({ global }: Realm, css: (text: unknown) => string): void {
  const mend = (element: Element): void => {
    const style = element.getAttribute("style");
    if (style?.includes("/") && css(style) !== style) element.setAttribute("style", style);
    for (const text of element.localName === "style" ? element.childNodes : []) {
      const rewritten = css(text.nodeValue ?? "");
      if (rewritten !== text.nodeValue) text.nodeValue = rewritten;
    }
  };
  const observer = new global.MutationObserver((records) => {
    for (const { target, addedNodes } of records) {
      if (target instanceof global.Element) mend(target);
      for (const node of addedNodes) {
        if (node instanceof global.Element)
          for (const element of [node, ...node.querySelectorAll('style, [style*="url("]')]) mend(element);
      }
    }
  });
  const options = { subtree: true, childList: true, attributeFilter: ["style"] };
  observer.observe(global.document, options);
  around(global.Element.prototype, "attachShadow", (original, args) => {
    const root = original(...args) as ShadowRoot;
    observer.observe(root, options);
    return root;
  });
}
