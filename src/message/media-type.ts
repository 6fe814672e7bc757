// Parses `Content-Type` values.

/** Matches `; name=value` or `; name="value"`. The groups are the name, a quoted value and an unquoted value. */
const PARAMETER = /;\s*([^\s;=]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^;,]*))/g;

/** Parsed values are cached, because an archive has few distinct media types and nearly every record needs two. */
const cache = new Map<string, MediaType>();
const MAX_CACHE_SIZE = 128;

function parseParameters(raw: string): Map<string, string> {
  const parameters = new Map<string, string>();
  for (const [, name, quoted, unquoted] of raw.matchAll(PARAMETER)) {
    const key = name!.toLowerCase();
    if (parameters.has(key)) continue;
    parameters.set(key, quoted === undefined ? unquoted!.trim() : quoted.replace(/\\(.)/g, "$1"));
  }
  return parameters;
}

/** A parsed `Content-Type` value. Parsing never fails, because real values are often malformed. */
export class MediaType {
  /** The type and subtype in lower case, without parameters, such as `text/html`. */
  readonly essence: string;
  /** The part of the essence before the slash, such as `text`. */
  readonly type: string;
  /** The part of the essence after the slash, such as `html`. It is empty if there is no slash. */
  readonly subtype: string;
  /** The parameters by lower-case name, with their quotes removed. If one is repeated, its first value is used. */
  readonly parameters: ReadonlyMap<string, string>;
  /** The whole value as it was written. */
  readonly raw: string;

  private constructor(raw: string) {
    this.raw = raw;
    this.essence = /^[^;,\s]*/.exec(raw.trim())![0].toLowerCase();
    const slash = this.essence.indexOf("/");
    this.type = slash < 0 ? this.essence : this.essence.slice(0, slash);
    this.subtype = slash < 0 ? "" : this.essence.slice(slash + 1);
    this.parameters = parseParameters(raw);
  }

  /** Parses the value of a `Content-Type` field. A missing or empty value gives `undefined`. */
  static parse(value: string | undefined): MediaType | undefined {
    if (!value) return undefined;
    let parsed = cache.get(value);
    if (!parsed) {
      if (cache.size >= MAX_CACHE_SIZE) cache.clear();
      parsed = new MediaType(value);
      cache.set(value, parsed);
    }
    return parsed;
  }

  /** The `charset` parameter as it was written, if there is one. */
  get charset(): string | undefined {
    return this.parameters.get("charset");
  }

  /** Returns the whole value as it was written. */
  toString(): string {
    return this.raw;
  }

  /** Returns the whole value as it was written, so that `JSON.stringify` shows a string. */
  toJSON(): string {
    return this.raw;
  }
}
