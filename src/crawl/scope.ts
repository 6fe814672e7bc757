import { RE2JS } from "re2js";
import { messageOf, OptionError } from "../message/error.js";
import { hostOf } from "../net/guard.js";
import { typedUrl } from "../capture/request-head.js";
import type { CrawlOptions } from "./options.js";

const MAX_URL_LENGTH = 4096;
/** A run of path segments may occur this many times in a row, and any one segment twice as often in all. */
const MAX_REPEATS = 3;

/** Why a URL looks like part of a space without end. */
export function trapIn(url: URL): string | undefined {
  if (url.href.length > MAX_URL_LENGTH) return `the URL is over ${MAX_URL_LENGTH} characters`;
  const segments = url.pathname.split("/").slice(1);
  if (segments.length <= MAX_REPEATS) return undefined;
  const counts = new Map<string, number>();
  // Tile servers and hashed folders repeat short numbers.
  const repeats = (segment: string): number =>
    (/^[\da-f]{1,2}$/.test(segment) && /\d/.test(segment) ? 4 : 1) * MAX_REPEATS;
  for (const segment of segments) counts.set(segment, (counts.get(segment) ?? 0) + 1);
  let trapped = [...counts].some(([segment, count]) => count > 2 * repeats(segment));
  for (let period = 1; !trapped && period * (MAX_REPEATS + 1) <= segments.length; period++) {
    for (let i = period, run = 0; !trapped && i < segments.length; i++) {
      run = segments[i] === segments[i - period] ? run + 1 : 0;
      trapped = run >= period * repeats(segments[i]!);
    }
  }
  return trapped ? "the path repeats itself" : undefined;
}

function compile(patterns: readonly string[] = []): RE2JS[] {
  return patterns.map((pattern) => {
    try {
      return RE2JS.compile(pattern);
    } catch (error) {
      throw new OptionError(`${pattern} is not a regular expression: ${messageOf(error)}`);
    }
  });
}

/** Which links are followed, and which hosts the user has named. */
export class Scope {
  readonly #named: Set<string>;
  readonly #domains: string[];
  readonly #accept: RE2JS[];
  readonly #reject: RE2JS[];
  readonly #options: CrawlOptions;

  constructor(options: CrawlOptions) {
    this.#options = options;
    this.#domains = (options.domains ?? []).map((domain) => {
      const text = domain.trim().replace(/^\*?\./, "");
      const url = typedUrl(text.includes("://") ? text : `http://${text}`);
      if (!url) throw new OptionError(`${domain} is not a domain`);
      return hostOf(url);
    });
    this.#named = new Set([...this.#domains, ...(options.allowHosts ?? [])]);
    this.#accept = compile(options.accept);
    this.#reject = compile(options.reject);
  }

  get followsLinks(): boolean {
    return this.#domains.length > 0;
  }

  get isLimited(): boolean {
    return this.#options.maxDepth !== undefined || this.#options.maxPages !== undefined;
  }

  /** Notes a URL that the user gave. The first is the one that `mirror` follows. */
  name(url: URL): void {
    const host = hostOf(url);
    this.#named.add(host);
    if (this.#options.mirror && !this.followsLinks) this.#domains.push(host.replace(/^www\.(?=.*\.)/, ""));
  }

  mayBePrivate(url: URL): boolean {
    return this.#options.allowPrivate === true || this.#named.has(hostOf(url));
  }

  covers(url: URL): boolean {
    const host = hostOf(url);
    return this.#domains.some((domain) => host === domain || host.endsWith(`.${domain}`));
  }

  /** Why a link is not followed. */
  excludes(url: URL, depth: number): string | undefined {
    if (!this.covers(url)) return "the link leads to another domain";
    if (this.#reject.some((pattern) => pattern.test(url.href))) return "the link matches a reject pattern";
    if (this.#accept.length > 0 && !this.#accept.some((pattern) => pattern.test(url.href)))
      return "the link matches no accept pattern";
    return depth > (this.#options.maxDepth ?? Infinity) ? "the link is beyond the depth limit" : undefined;
  }
}
