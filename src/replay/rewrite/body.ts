// Chooses how to rewrite a response's body, and runs the rewriter for that format.
import { payloadKind } from "../../content/payload-type.js";
import { decodeByteString, encodeByteString, isAscii, isUtf8, toByteString } from "../../message/bytes.js";
import { decodeText } from "../../message/charset.js";
import type { MediaType } from "../../message/media-type.js";
import type { ReplayAddresses } from "./addresses.js";
import { rewriteCss, type UrlRewriter } from "./css.js";
import { rewriteHtml } from "./html.js";
import { rewriteScript, withWorkerShim } from "./script.js";

/** Which rewriter a body goes through. `worker` is a script that also gets the shim. */
export type Treatment = "html" | "xhtml" | "svg" | "css" | "script" | "worker" | "hls" | "dash";

/** The options of `rewriteBody`. */
export interface BodyRewriteOptions {
  readonly treatment: Treatment;
  /** The archived URL of the response. */
  readonly url: string;
  readonly addresses: ReplayAddresses;
  /** The shim's address and source code. It is `undefined` where no script may run. */
  readonly shim: { readonly url: string; source(): string } | undefined;
}

/** A line that is no tag or comment, or the value of a tag's `URI` attribute. */
const HLS_URLS = /^[^#\s].*|(?<=URI=")[^"\n]*/gm;
const DASH_URLS = /(?<=<(?:BaseURL|Location)>)[^<]+|(?<=\s(?:media|initialization|sourceURL)=")[^"]*/g;
const UTF16_BYTE_ORDER_MARK = /^(?:\xff\xfe|\xfe\xff)/;

/**
 * Chooses the rewriter for a response, or returns `undefined` if its body must stay as it is. `destination` says what
 * the browser will use the response for, in the terms of `Sec-Fetch-Dest`.
 */
export function treatmentOf(
  type: MediaType | undefined,
  destination: string | undefined,
): Treatment | undefined {
  const kind = payloadKind(type);
  // Video players fetch playlists from scripts, so these are rewritten whatever the destination is.
  if (kind === "hls" || kind === "dash") return kind;
  // Anything else that a script fetches is its data. The shim rewrites markup when the script puts it in the page.
  if (destination === "empty") return undefined;
  if (destination === "unknown" && kind === "html") return undefined;
  if (kind === "script") return destination?.endsWith("worker") ? "worker" : "script";
  // Servers often state the wrong type for scripts and stylesheets, so the destination outranks it.
  if (destination === "script") return kind === "json" ? undefined : "script";
  if (destination === "style" || kind === "css") return "css";
  if (kind === "html" || kind === "xhtml" || kind === "svg") return kind;
  return undefined;
}

/**
 * Rewrites the URLs in a body. It works on bytes, so that the body's encoding and any faults in it survive. That is
 * impossible for UTF-16, which becomes UTF-8 with a byte order mark, because the mark outranks any declared charset.
 */
export function rewriteBody(
  bytes: Uint8Array,
  type: MediaType | undefined,
  options: BodyRewriteOptions,
): Uint8Array {
  const isUtf16 = UTF16_BYTE_ORDER_MARK.test(toByteString(bytes, 2)) || /^utf-16/i.test(type?.charset ?? "");
  const text = isUtf16 ? encodeByteString(`\ufeff${decodeText(bytes, type)}`) : toByteString(bytes);
  const rewritten = rewriteText(text, options);
  return rewritten === text && !isUtf16 ? bytes : Buffer.from(rewritten, "latin1");
}

/** Rewrites a reference that is a byte string, with one character for each byte. The result is a byte string too. */
export function rewriteByteString(addresses: ReplayAddresses, reference: string, base: string): string {
  if (isAscii(reference) || !isUtf8(reference)) return addresses.rewrite(reference, base);
  return encodeByteString(addresses.rewrite(decodeByteString(reference), base));
}

function rewriteText(text: string, { treatment, url, addresses, shim }: BodyRewriteOptions): string {
  const rewrite: UrlRewriter = (reference) => rewriteByteString(addresses, reference, url);
  switch (treatment) {
    case "css":
      return rewriteCss(text, rewrite);
    case "script":
      return rewriteScript(text, rewrite);
    case "worker":
      return shim ? withWorkerShim(rewriteScript(text, rewrite), shim.url, () => shim.source()) : text;
    case "hls":
      return text.replace(HLS_URLS, rewrite);
    case "dash":
      return text.replace(DASH_URLS, rewrite);
    default:
      return rewriteHtml(text, {
        base: url,
        rewrite: (reference, base) => rewriteByteString(addresses, reference, base),
        shimUrl: treatment === "svg" ? undefined : shim?.url,
        isXml: treatment !== "html",
        rewriteScript,
      });
  }
}
