import { decodeByteString, encodeByteString, isAscii, isUtf8, toByteString } from "../../message/bytes.js";
import { decodeText } from "../../message/charset.js";
import type { MediaType } from "../../message/media-type.js";
import type { Addresses } from "./addresses.js";
import { type Rewrite, rewriteCss } from "./css.js";
import { rewriteHtml } from "./html.js";
import { rewriteScript, withWorkerShim } from "./script.js";

export type Treatment = "html" | "xhtml" | "svg" | "css" | "script" | "worker" | "hls" | "dash";

export interface BodyRewriting {
  readonly treatment: Treatment;
  readonly url: string;
  readonly addresses: Addresses;
  /** Absent where no script may run. */
  readonly shim: { readonly url: string; source(): string } | undefined;
}

/** How to rewrite a response, if at all. `destination` is what the browser wants it for, as `Sec-Fetch-Dest` has it. */
export function treatmentOf(
  type: MediaType | undefined,
  destination: string | undefined,
): Treatment | undefined {
  const subtype = type?.subtype ?? "";
  if (subtype.endsWith("mpegurl")) return "hls";
  if (subtype === "dash+xml") return "dash";
  // What a script fetches is its data. The shim rewrites markup when that enters the page.
  if (destination === "empty" || (destination === "unknown" && subtype === "html")) return undefined;
  if (destination?.endsWith("worker") && subtype.includes("script")) return "worker";
  if (destination === "script" || /(?:java|ecma)script/.test(subtype))
    return subtype.includes("json") ? undefined : "script";
  if (destination === "style" || subtype === "css") return "css";
  return subtype === "html"
    ? "html"
    : subtype === "xhtml+xml"
      ? "xhtml"
      : subtype === "svg+xml"
        ? "svg"
        : undefined;
}

/**
 * Rewrites a body as bytes, so that its encoding and any faults in it survive. That cannot work for UTF-16, which
 * becomes UTF-8 with a byte order mark: the mark outranks every other declaration.
 */
export function rewriteBody(
  bytes: Uint8Array,
  type: MediaType | undefined,
  rewriting: BodyRewriting,
): Uint8Array {
  const isWide =
    /^(?:\xff\xfe|\xfe\xff)/.test(toByteString(bytes, 2)) || /^utf-16/i.test(type?.charset ?? "");
  const text = isWide ? encodeByteString(`\ufeff${decodeText(bytes, type)}`) : toByteString(bytes);
  const rewritten = rewriteText(text, rewriting);
  return rewritten === text && !isWide ? bytes : Buffer.from(rewritten, "latin1");
}

/** Rewrites a reference that is a byte string. */
export function rewriteBytes(addresses: Addresses, reference: string, base: string): string {
  if (isAscii(reference) || !isUtf8(reference)) return addresses.rewrite(reference, base);
  return encodeByteString(addresses.rewrite(decodeByteString(reference), base));
}

function rewriteText(text: string, { treatment, url, addresses, shim }: BodyRewriting): string {
  const rewrite: Rewrite = (reference) => rewriteBytes(addresses, reference, url);
  switch (treatment) {
    case "css":
      return rewriteCss(text, rewrite);
    case "script":
      return rewriteScript(text, rewrite);
    case "worker":
      return shim ? withWorkerShim(rewriteScript(text, rewrite), shim.url, () => shim.source()) : text;
    case "hls":
      return text.replace(/^[^#\s].*|(?<=URI=")[^"\n]*/gm, rewrite);
    case "dash":
      return text.replace(
        /(?<=<(?:BaseURL|Location)>)[^<]+|(?<=\s(?:media|initialization|sourceURL)=")[^"]*/g,
        rewrite,
      );
    default:
      return rewriteHtml(text, {
        base: url,
        rewrite: (reference, base) => rewriteBytes(addresses, reference, base),
        shim: treatment === "svg" ? undefined : shim?.url,
        isXml: treatment !== "html",
        rewriteScript,
      });
  }
}
