// Decides which links a crawl follows.
import { RE2JS } from "re2js";
import { parseUserUrl } from "../capture/user-url.js";
import { messageOf, OptionError } from "../message/error.js";
import { hostOf } from "../net/guard.js";
import type { CrawlOptions } from "./options.js";
import type { CrawlReasonCode } from "./reasons.js";

/** The rules for links. They never apply to assets. */
export class CrawlScope {
  /** The domains that the user listed. */
  readonly listedDomains: readonly string[];
  /** The listed domains, or else, when mirroring, that of the first seed. */
  readonly #followedDomains: string[];
  readonly #acceptPatterns: RE2JS[];
  readonly #rejectPatterns: RE2JS[];
  readonly #options: CrawlOptions;

  constructor(options: CrawlOptions) {
    const { domains = [], accept = [], reject = [] } = options;
    this.#options = options;
    this.listedDomains = domains.map(parseDomain);
    this.#followedDomains = [...this.listedDomains];
    this.#acceptPatterns = accept.map(compilePattern);
    this.#rejectPatterns = reject.map(compilePattern);
  }

  get followsLinks(): boolean {
    return this.#followedDomains.length > 0;
  }

  get hasDepthOrPageLimit(): boolean {
    return this.#options.maxDepth !== undefined || this.#options.maxPages !== undefined;
  }

  /** Registers a URL that the user named. The first one gives the domain that `mirror` follows. */
  addSeed(url: URL): void {
    if (!this.#options.mirror || this.followsLinks) return;
    const domainWithoutWww = hostOf(url).replace(/^www\.(?=.*\.)/, "");
    this.#followedDomains.push(domainWithoutWww);
  }

  /** Whether a URL is on one of the followed domains, or on a subdomain of one. */
  includesHostOf(url: URL): boolean {
    const host = hostOf(url);
    return this.#followedDomains.some((domain) => host === domain || host.endsWith(`.${domain}`));
  }

  /** Why a link is not followed, or `undefined` if it is. */
  exclusionOf(url: URL, depth: number): CrawlReasonCode | undefined {
    const matches = (pattern: RE2JS): boolean => pattern.test(url.href);
    if (!this.includesHostOf(url)) return "other-domain";
    if (this.#rejectPatterns.some(matches)) return "rejected";
    if (this.#acceptPatterns.length > 0 && !this.#acceptPatterns.some(matches)) return "not-accepted";
    if (depth > (this.#options.maxDepth ?? Infinity)) return "depth-limit";
    return undefined;
  }
}

/** Accepts `example.org`, `.example.org`, `*.example.org` and a whole URL. */
function parseDomain(domain: string): string {
  const text = domain.trim().replace(/^\*?\./, "");
  const url = parseUserUrl(text.includes("://") ? text : `http://${text}`);
  if (!url) throw new OptionError(`${domain} is not a domain`);
  return hostOf(url);
}

function compilePattern(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    throw new OptionError(`${pattern} is not a regular expression: ${messageOf(error)}`);
  }
}
