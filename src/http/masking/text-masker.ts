// Masks the secrets in one URL, header value or body, at any depth of nesting.
import { applyEdits, decode, type Edit, encodeEdits, MAX_NESTING } from "./edits.js";
import type { Evidence, FieldContext } from "./evidence.js";
import type { Field } from "./field.js";
import { type FieldParser, nestedParserFor, urlFields } from "./fields.js";
import { jsonFields, secretVariablesIn } from "./json-fields.js";
import { isMask, MASK, taggedMask } from "./mask.js";
import { kindOfField } from "./names.js";
import { decodeBase64Text, isPublishableKey, JSON_WEB_TOKEN, looksRandom, toBase64Url } from "./values.js";
import { type AnswerKind, answerSecretKind, requestSecretKind, type SecretKind } from "./verdict.js";

/** What is known about a text from the message that it is in. */
export interface TextContext {
  /** Without evidence, only names and shapes count, so the result depends on the text alone. */
  readonly evidence: Evidence | undefined;
  /** The URL of the request. */
  readonly url: URL | undefined;
  /** The origin of the page that made the request. */
  readonly pageOrigin: string | undefined;
  readonly isInBody: boolean;
  /** The passwords of this one exchange. Those of the request are added, and are looked for in the response's fields. */
  readonly sentPasswords: Set<string>;
  /** It is set if the text is the body of a response. */
  readonly answer?: AnswerKind | undefined;
}

const MAX_SENT_PASSWORDS = 100;
const MAX_SIBLINGS = 1000;
const MAX_SIBLING_LENGTH = 100;

function parseUrl(text: string, base: URL | undefined): URL | undefined {
  return URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
}

/** The place of the fields of one query or document. Few fields need it, so it works everything out on demand. */
class DocumentContext implements FieldContext {
  readonly pageOrigin: string | undefined;
  readonly isInBody: boolean;
  /** Whether the fields are those of a URL, which may be another than the request's. */
  readonly isUrl: boolean;
  readonly #text: string;
  readonly #parser: FieldParser;
  readonly #requestUrl: URL | undefined;
  #resolved: { url: URL | undefined } | undefined;
  #siblings: Map<string, string> | undefined;

  constructor(text: string, parser: FieldParser, context: TextContext) {
    this.isUrl = parser === urlFields;
    this.pageOrigin = context.pageOrigin;
    this.isInBody = context.isInBody && !this.isUrl;
    this.#text = text;
    this.#parser = parser;
    this.#requestUrl = context.url;
  }

  url(): URL | undefined {
    this.#resolved ??= { url: this.isUrl ? parseUrl(this.#text, this.#requestUrl) : this.#requestUrl };
    return this.#resolved.url;
  }

  sibling(name: string): string | undefined {
    if (!this.#siblings) {
      this.#siblings = new Map();
      for (const { names, start, end } of this.#parser(this.#text)) {
        const value = this.#text.slice(start, Math.min(end, start + MAX_SIBLING_LENGTH));
        for (const fieldName of names) this.#siblings.set(fieldName, value);
        if (this.#siblings.size >= MAX_SIBLINGS) break;
      }
    }
    return this.#siblings.get(name);
  }
}

export class TextMasker {
  /** Whether the text has a password, or asks for tokens in some other way. */
  isLogIn = false;
  readonly #context: TextContext;
  #argumentsByVariable: ReadonlyMap<string, string> | undefined;

  constructor(context: TextContext) {
    this.#context = context;
  }

  /** Masks the secret fields that the parser finds, and then the values that are secret wherever they are. */
  mask(text: string, parser: FieldParser | undefined, nesting = 0): string {
    if (parser) this.#argumentsByVariable ??= secretVariablesIn(text);
    const withoutFields = parser ? applyEdits(text, this.#fieldEdits(text, parser, nesting)) : text;
    // Any other response may repeat a public key or a name that happens to be known, and must stay as it is.
    const evidence = this.#context.answer === "possible-log-in" ? undefined : this.#context.evidence;
    const withoutKnown = evidence
      ? applyEdits(withoutFields, evidence.editsFor(withoutFields))
      : withoutFields;
    if (!withoutKnown.includes("eyJ")) return withoutKnown;
    return withoutKnown.replace(JSON_WEB_TOKEN, (token) => this.#maskOf(token, "likely-token"));
  }

  #fieldEdits(text: string, parser: FieldParser, nesting: number): Edit[] {
    const fieldContext = new DocumentContext(text, parser, this.#context);
    const edits: Edit[] = [];
    for (const field of parser(text)) {
      const { start, end, encoding, syntax } = field;
      if (end === start) continue;
      const written = text.slice(start, end);
      const value = decode(written, encoding);
      const kind = this.#secretKindOf(field, value, fieldContext);
      if (kind || this.#isPlainPassword(value, fieldContext)) {
        const mask = kind ? this.#maskOf(value, kind) : MASK;
        edits.push({ start, end, text: syntax === "number" ? `"${mask}"` : mask });
        continue;
      }
      this.#noteOAuthField(field.names[0], value, fieldContext);
      if (syntax === "number" || nesting >= MAX_NESTING) continue;
      const nested = this.#nestedEdits(value, field, nesting + 1);
      for (const edit of encodeEdits(nested, written, encoding))
        edits.push({ start: start + edit.start, end: start + edit.end, text: edit.text });
    }
    return edits;
  }

  /** The edits for a value that is not a secret, but may have some inside it. */
  #nestedEdits(value: string, { syntax }: Field, nesting: number): Edit[] {
    const parser = syntax === "script" ? jsonFields : nestedParserFor(value);
    const decoded = decodeBase64Text(value);
    if (decoded === undefined) return parser ? this.#fieldEdits(value, parser, nesting) : [];
    const masked = this.mask(decoded, nestedParserFor(decoded), nesting);
    if (masked === decoded) return [];
    const base64 = /[_-]/.test(value) ? toBase64Url(btoa(masked)) : btoa(masked);
    const isPadded = value.length % 4 === 0;
    return [{ start: 0, end: value.length, text: isPadded ? base64 : base64.replace(/=+$/, "") }];
  }

  #secretKindOf(
    { names, syntax }: Field,
    value: string,
    fieldContext: DocumentContext,
  ): SecretKind | undefined {
    const { evidence, answer } = this.#context;
    for (const ownName of names) {
      if (answer && !fieldContext.isUrl) {
        if (this.#isRepeatedPassword(ownName, value, fieldContext)) return "password";
        const kind = syntax === "number" ? undefined : answerSecretKind(ownName, value, fieldContext, answer);
        if (kind) return kind;
        continue;
      }
      if (evidence?.isFromPasswordInput(ownName, value, fieldContext)) return "password";
      const kind = requestSecretKind(this.#argumentsByVariable?.get(ownName) ?? ownName, value, fieldContext);
      if (kind) return kind;
    }
    return undefined;
  }

  /** Whether a response's field gives a password back, as a form does that is shown again after a mistake. */
  #isRepeatedPassword(name: string, value: string, fieldContext: FieldContext): boolean {
    const { sentPasswords, evidence } = this.#context;
    if (!sentPasswords.has(value)) return false;
    return (
      kindOfField(name) === "password" || evidence?.isFromPasswordInput(name, value, fieldContext) === true
    );
  }

  /** Whether a value is a plain word that was sent as a password. In a page's own text, it is only a word. */
  #isPlainPassword(value: string, fieldContext: DocumentContext): boolean {
    const { evidence, answer } = this.#context;
    if (answer === "possible-log-in" || (answer === "log-in-page" && !fieldContext.isUrl)) return false;
    return evidence?.isPlainPassword(value) === true;
  }

  #notePassword(password: string): void {
    const { sentPasswords, evidence } = this.#context;
    if (sentPasswords.size < MAX_SENT_PASSWORDS) sentPasswords.add(password);
    evidence?.addSentPassword(password.trim());
  }

  /** Learns from the fields of OAuth that are not secret, but say where secrets will come. */
  #noteOAuthField(name: string | undefined, value: string, fieldContext: FieldContext): void {
    if (name === "grant_type" || (name === "response_mode" && value === "form_post")) this.isLogIn = true;
    if (name !== "redirect_uri" || fieldContext.sibling("response_type") === undefined) return;
    const action = parseUrl(value, undefined);
    if (!action) return;
    const input = { name: "code", action, isSentByScript: false, usesQuery: true, companions: [] };
    this.#context.evidence?.addInput(input);
  }

  /** Returns the mask for a secret, and remembers the secret. */
  #maskOf(value: string, kind: SecretKind): string {
    const { evidence } = this.#context;
    if (kind === "password" || kind === "grant" || kind === "likely-grant") this.isLogIn = true;
    const secret = value.trim().replace(/^Bearer /i, "");
    const isCertain = kind !== "likely-token" || this.#context.answer !== undefined || looksRandom(secret);
    if (kind === "password") this.#notePassword(value);
    else if (isCertain && !isPublishableKey(secret)) evidence?.tokens.add(secret);
    if (!kind.startsWith("likely-") || evidence?.passwords.has(value)) return MASK;
    return isMask(value) ? value : taggedMask(value);
  }
}
