const PARAMETER = /;\s*([^\s;=]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^;,]*))/g;

/** An archive holds few distinct media types, and nearly every record needs two. */
const recent = new Map<string, MediaType>();

/** A parsed `Content-Type`. Parsing never fails, since real values are often malformed. */
export class MediaType {
  /** Type and subtype in lower case, without parameters: `text/html`. */
  readonly essence: string;
  readonly type: string;
  readonly subtype: string;
  /** By lower-case name, unquoted. Of a repeated parameter the first counts. */
  readonly parameters: ReadonlyMap<string, string>;
  /** The value as written. */
  readonly raw: string;

  private constructor(raw: string) {
    this.raw = raw;
    this.essence = /^[^;,\s]*/.exec(raw.trim())![0].toLowerCase();
    const slash = this.essence.indexOf("/");
    this.type = slash < 0 ? this.essence : this.essence.slice(0, slash);
    this.subtype = slash < 0 ? "" : this.essence.slice(slash + 1);
    const parameters = new Map<string, string>();
    for (const [, name, quoted, bare] of raw.matchAll(PARAMETER)) {
      const key = name!.toLowerCase();
      if (!parameters.has(key)) parameters.set(key, quoted?.replace(/\\(.)/g, "$1") ?? bare!.trim());
    }
    this.parameters = parameters;
  }

  /** Parses a field's value. A missing or empty one gives `undefined`. */
  static parse(value: string | undefined): MediaType | undefined {
    if (!value) return undefined;
    let parsed = recent.get(value);
    if (!parsed) {
      if (recent.size >= 128) recent.clear();
      parsed = new MediaType(value);
      recent.set(value, parsed);
    }
    return parsed;
  }

  get charset(): string | undefined {
    return this.parameters.get("charset");
  }

  toString(): string {
    return this.raw;
  }

  toJSON(): string {
    return this.raw;
  }
}
