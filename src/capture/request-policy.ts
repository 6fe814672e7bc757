// Decides, for each URL that a crawl or a browser reaches, which of the user's headers and permissions apply to it.
import { Masker } from "../http/masking.js";
import { isSecretHeader } from "../http/masking/names.js";
import { hostOf } from "../net/guard.js";
import type { FieldPair } from "../write/fields.js";
import type { RecordingRequest } from "./client.js";
import type { MaskingMode } from "./exchange-masking.js";
import { configuredFields, type FetchOptions } from "./options.js";
import { hasName, headerLines, takeCredentials } from "./request.js";

/** How one request is to be sent and stored. */
export interface RequestSettings extends Pick<RecordingRequest, "mayBePrivate" | "masking"> {
  /** Headers to add. Each replaces the request's own header of the same name. */
  readonly fields: readonly FieldPair[];
}

/**
 * Applies the user's headers and permissions to requests. Credentials are sent only to the origins of the seeds, and
 * only a host that the user has named may have a private address.
 */
export class RequestPolicy {
  readonly #publicFields: FieldPair[];
  readonly #secretFields: FieldPair[];
  readonly #credentialsByOrigin = new Map<string, FieldPair[]>();
  readonly #namedHosts: Set<string>;
  readonly #allowPrivate: boolean;
  readonly #anonymousMasking: MaskingMode;
  #seedHasSecret = false;

  constructor(options: FetchOptions & { readonly browser?: boolean | undefined }) {
    const fields = configuredFields(options);
    headerLines(fields); // Throws for a malformed header now, and not at the first request.
    this.#publicFields = fields.filter(([name]) => !isSecretHeader(name));
    this.#secretFields = fields.filter(([name]) => isSecretHeader(name));
    this.#namedHosts = new Set(options.allowHosts);
    this.#allowPrivate = options.allowPrivate === true;
    // A plain crawl sends only what the user gave it, but a page's scripts can send anything.
    this.#anonymousMasking = options.browser ? "sessions" : "none";
  }

  /** Registers a URL that the user named. Any user name and password are moved out of it and into a header. */
  addSeed(url: URL): void {
    const urlCredentials = takeCredentials(url);
    this.#namedHosts.add(hostOf(url));
    this.#seedHasSecret ||= new Masker({ url }).url(url.href) !== url.href;
    if (urlCredentials.length > 0) {
      const otherSecrets = this.#secretFields.filter((field) => !hasName(field, "authorization"));
      this.#credentialsByOrigin.set(url.origin, [...urlCredentials, ...otherSecrets]);
    } else if (this.#secretFields.length > 0 && !this.#credentialsByOrigin.has(url.origin)) {
      this.#credentialsByOrigin.set(url.origin, this.#secretFields);
    }
  }

  settingsFor(url: URL): RequestSettings {
    // Cookies can carry a login to other origins, so once there are any credentials, every exchange is masked.
    const hasCredentials = this.#credentialsByOrigin.size > 0 || this.#seedHasSecret;
    return {
      fields: [...this.#publicFields, ...(this.#credentialsByOrigin.get(url.origin) ?? [])],
      masking: hasCredentials ? "exchange" : this.#anonymousMasking,
      mayBePrivate: this.#allowPrivate || this.#namedHosts.has(hostOf(url)),
    };
  }
}
