import type { HttpResponse } from "../../http/message.js";
import { scanCss } from "../../markup/css.js";
import { scanHtml } from "../../markup/html.js";
import { type OnReference, type ReferenceKind, resolveReference } from "../../markup/references.js";
import { scanScript } from "../../markup/script.js";
import { concat, flat, MIB } from "../../message/bytes.js";
import { decodeText, encodingOf } from "../../message/charset.js";
import { WarcError } from "../../message/problem.js";
import { MAX_REDIRECTS } from "../redirects.js";
import { takeCredentials } from "../request-head.js";
import type { Frontier, Task } from "./frontier.js";
import { type Scope, trapIn } from "./scope.js";

/** A document's references, as they are written. */
export interface Found {
  readonly base: string;
  readonly encoding: string;
  readonly link: Set<string>;
  readonly asset: Set<string>;
}

/** How much of a document is searched. */
const MAX_DOCUMENT = 64 * MIB;
const MAX_NESTING = 30;
const MAX_REMEMBERED = 300_000;

export function findInText(
  text: string,
  scan: (text: string, found: OnReference) => string | void,
  url: string,
  encoding = "UTF-8",
): Found {
  const found = { link: new Set<string>(), asset: new Set<string>() };
  const base = scan(text, (reference, kind) => {
    const hash = reference.indexOf("#");
    if (hash !== 0 && reference !== "") found[kind].add(hash < 0 ? reference : reference.slice(0, hash));
  });
  return { ...found, encoding, base: (base && resolveReference(base, url, encoding)?.href) || url };
}

/** The references in a response, if it is a page, a stylesheet or a script. */
export async function findInResponse(http: HttpResponse, url: URL): Promise<Found | undefined> {
  const type = http.contentType;
  const vague = !type || type.essence === "text/plain" || type.essence === "application/octet-stream";
  const kind = vague ? (/\.(css|m?js)$/i.exec(url.pathname)?.[1] ?? (type ? "" : "html")) : type.subtype;
  const scan = /^(?:html|xhtml\+xml|svg\+xml)$/.test(kind)
    ? scanHtml
    : /^css$/i.test(kind)
      ? scanCss
      : /(?:java|ecma)script|^m?js$/i.test(kind)
        ? scanScript
        : undefined;
  if (!scan) return undefined;
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of http.content)
      if (chunks.push(chunk) && (size += chunk.length) > MAX_DOCUMENT) break;
  } catch (error) {
    // A browser shows as much of a corrupt page as it can decode.
    if (!(error instanceof WarcError)) throw error;
  }
  const bytes = chunks.length === 1 ? chunks[0]! : concat(chunks);
  const encoding = encodingOf(bytes, type);
  return findInText(
    decodeText(bytes, type, encoding),
    scan,
    url.href,
    scan === scanHtml ? encoding : "UTF-8",
  );
}

/** Decides what becomes of the URLs that a crawl comes across. */
export class Discovery {
  /** How many URLs this has queued. */
  queued = 0;
  readonly #frontier: Frontier;
  readonly #scope: Scope;
  /** Pages in one folder share most of their references, so each is resolved once, and again only from a lesser depth. */
  readonly #handled = new Map<string, Map<string, number>>();
  #remembered = 0;

  constructor(frontier: Frontier, scope: Scope) {
    this.#frontier = frontier;
    this.#scope = scope;
  }

  seed(url: URL): void {
    if (this.#frontier.add(url, { kind: "seed", depth: 0, nesting: 0, via: "" })) this.queued++;
  }

  /** Links count only on a seed or on a page within scope, and not on a frame from elsewhere. */
  document(found: Found, from: Pick<Task, "kind" | "depth" | "nesting">, url: URL): void {
    this.#offer(found, "asset", from.depth, from.nesting + 1);
    if (this.#scope.followsLinks && (from.kind === "seed" || this.#scope.covers(url)))
      this.#offer(found, "link", from.depth + 1, 0);
  }

  /** Returns why the redirect cannot be followed to an end. One round trip is allowed if it sets a cookie. */
  redirect(task: Task, target: URL, setsCookie: boolean): string | undefined {
    const chain = [...task.via.split("\n").filter(Boolean), `${setsCookie ? "+" : "-"}${task.url}`];
    const visits = chain.filter((step) => step.slice(1) === target.href).length;
    if (visits > (chain.some((step) => step.startsWith("+")) ? 1 : 0)) return "the redirects form a loop";
    if (chain.length > MAX_REDIRECTS) return `more than ${MAX_REDIRECTS} redirects`;
    this.#queue(target, { ...task, via: chain.join("\n") }, visits > 0);
    return undefined;
  }

  #offer(found: Found, kind: ReferenceKind, depth: number, nesting: number): void {
    if (this.#remembered > MAX_REMEMBERED) {
      this.#handled.clear();
      this.#remembered = 0;
    }
    const folder = `${kind} ${found.encoding} ${found.base.replace(/[^/]*(?:\?.*)?$/, "")}`;
    const handled = this.#handled.get(folder) ?? new Map<string, number>();
    this.#handled.set(folder, handled);
    for (const reference of found[kind]) {
      if (handled.get(reference)! <= depth) continue;
      // A bare query depends on the page's own name too.
      if (!/^(?:\w+:)?\s*(?:\?|$)/.test(reference) && reference.length < 500 && nesting <= MAX_NESTING) {
        handled.set(flat(reference), depth);
        this.#remembered++;
      }
      const url = resolveReference(reference, found.base, found.encoding);
      if (url) takeCredentials(url);
      if (url) this.#queue(url, { kind, depth, nesting, via: "" }, false);
    }
  }

  #queue(url: URL, task: Omit<Task, "id" | "url">, again: boolean): void {
    const nested = task.nesting > MAX_NESTING ? `assets nest more than ${MAX_NESTING} deep` : undefined;
    const reason =
      (task.kind === "link" ? this.#scope.excludes(url, task.depth) : undefined) ??
      nested ??
      (task.kind === "seed" ? undefined : trapIn(url));
    if (reason) this.#frontier.exclude(url.href, reason);
    else if (this.#frontier.add(url, task, again)) this.queued++;
  }
}
