import type { References } from "../content/document.js";
import { type ReferenceKind, resolveReference } from "../content/references.js";
import { flat } from "../message/bytes.js";
import { MAX_REDIRECTS } from "../capture/redirects.js";
import { takeCredentials } from "../capture/request-head.js";
import type { Frontier, Task } from "./frontier.js";
import { type Scope, trapIn } from "./scope.js";

const MAX_NESTING = 30;
const MAX_REMEMBERED = 100_000;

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
  document(found: References, from: Pick<Task, "kind" | "depth" | "nesting">, url: URL): void {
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

  #offer(found: References, kind: ReferenceKind, depth: number, nesting: number): void {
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
    else {
      const gains = this.#scope.isLimited && this.#gains(url, task);
      // A `via` keeps a page from counting twice against the page limit.
      if (this.#frontier.add(url, gains ? { ...task, via: task.via || "again" } : task, again || gains))
        this.queued++;
    }
  }

  /** Whether a known link now escapes a limit: as an asset, or by a shorter way that brings its own links within reach. */
  #gains(url: URL, { kind, depth }: Pick<Task, "kind" | "depth">): boolean {
    const known = this.#frontier.known(url);
    if (known?.kind !== "link") return false;
    return known.state === "captured"
      ? kind === "link" && depth < known.depth
      : kind === "asset" && known.state !== "failed";
  }
}
