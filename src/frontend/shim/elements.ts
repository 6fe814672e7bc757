// Intercepts the attributes and properties of elements and documents that hold a URL or depend on the origin.
import { parseUrl } from "../../replay/rewrite/addresses.js";
import { withoutFutureExpiry } from "../../replay/rewrite/cookies.js";
import { rewriteAttribute, REWRITTEN_ATTRIBUTES } from "../../replay/rewrite/html.js";
import { mapArgument, mapProperty, wrapMethod } from "./intercept.js";
import type { Realm } from "./realm.js";

/** The DOM properties whose names differ from those of their attributes. */
const PROPERTY_NAMES: Record<string, string> = { formaction: "formAction", imagesrcset: "imageSrcset" };
const SINGLE_URL_ATTRIBUTE = /^(?:(?:xlink:)?href|src|poster|data|background|(?:form)?action)$/;
const URL_PARTS = ["origin", "protocol", "host", "hostname", "port", "pathname"] as const;

/** Rewrites the URLs that scripts set on elements, and gives scripts the archived URLs when they read them back. */
export function shimElements(realm: Realm): void {
  shimAttributeMethods(realm);
  shimAttributeProperties(realm);
  shimAnchorUrlParts(realm);
  mapArgument(realm.global, "Audio", 0, (url) => url && realm.rewrite(url));
  shimDomainAndCookie(realm);
}

function isRewritten(element: Element, attribute: string): boolean {
  if (attribute === "style") return true;
  return REWRITTEN_ATTRIBUTES.get(element.localName.toLowerCase())?.includes(attribute) ?? false;
}

/** Returns the value to store when a script sets an attribute. */
function valueToStore(realm: Realm, element: Element, name: unknown, value: unknown): unknown {
  const attribute = String(name).toLowerCase();
  if (!isRewritten(element, attribute)) return value;
  return rewriteAttribute(attribute, String(value), realm.htmlOptions);
}

function shimAttributeMethods(realm: Realm): void {
  const { prototype } = realm.global.Element;
  wrapMethod<Element>(prototype, "setAttribute", (original, [name, value], element) =>
    original(name, valueToStore(realm, element, name, value)),
  );
  wrapMethod<Element>(prototype, "setAttributeNS", (original, [namespace, name, value], element) =>
    original(namespace, name, valueToStore(realm, element, name, value)),
  );
  wrapMethod<Element>(prototype, "getAttribute", (original, [name], element) => {
    const value = original(name) as string | null;
    const attribute = String(name);
    if (value === null || !SINGLE_URL_ATTRIBUTE.test(attribute) || !isRewritten(element, attribute))
      return value;
    return realm.addresses.toArchived(value) ?? value;
  });
}

/** Finds the object in the prototype chain that defines a property. */
function findPropertyOwner(element: Element, property: string): object | null {
  let owner: object | null = element;
  while (owner && !Object.hasOwn(owner, property)) owner = Object.getPrototypeOf(owner) as object | null;
  return owner;
}

/** Intercepts the properties that reflect attributes, such as `img.src`. */
function shimAttributeProperties(realm: Realm): void {
  // Elements can share a property, as <audio> and <video> share `src`. It must be wrapped only once.
  const wrappedByOwner = new Map<object, Set<string>>();
  for (const [tagName, attributes] of REWRITTEN_ATTRIBUTES) {
    const sample = realm.global.document.createElement(tagName);
    for (const attribute of attributes) {
      const property = PROPERTY_NAMES[attribute] ?? attribute;
      const owner = findPropertyOwner(sample, property);
      if (!owner) continue;
      const wrapped = wrappedByOwner.get(owner) ?? new Set<string>();
      if (wrapped.has(property)) continue;
      wrapped.add(property);
      wrappedByOwner.set(owner, wrapped);
      mapProperty<Element>(owner, property, {
        read: SINGLE_URL_ATTRIBUTE.test(attribute) ? realm.unrewrite : undefined,
        write: (value, element) => valueToStore(realm, element, attribute, value),
      });
    }
  }
}

/** Scripts parse a URL by assigning it to an `<a>` element, so its parts must agree with the `href` that they read. */
function shimAnchorUrlParts({ global }: Realm): void {
  for (const part of URL_PARTS) {
    mapProperty<HTMLAnchorElement>(global.HTMLAnchorElement.prototype, part, {
      read(value, anchor) {
        const hasWebUrl = /^https?:\/\/./.test(anchor.href);
        return hasWebUrl && value !== undefined ? new URL(anchor.href)[part] : value;
      },
    });
  }
}

function shimDomainAndCookie(realm: Realm): void {
  const { global, addresses } = realm;
  // Setting `document.domain` throws in a sandbox, and many old pages start by setting it.
  let domain: string | undefined;
  Object.defineProperty(global.Document.prototype, "domain", {
    configurable: true,
    get: () => domain ?? parseUrl(realm.base)?.hostname ?? "",
    set(value) {
      domain = String(value);
    },
  });
  mapProperty(global.Document.prototype, "cookie", {
    write: (value) => addresses.cookie(withoutFutureExpiry(String(value), new global.Date()), realm.base),
  });
}
