// The URLs in a `srcset` attribute.
import parseSrcset from "parse-srcset";

/** The parser takes quadratic time in the length of a run of commas. No real `srcset` has a run this long. */
const OVERLONG_COMMA_RUN = ",".repeat(64);
/** A run of characters that are not whitespace as HTML defines it. `\S` would split UTF-8 at the byte A0. */
const WORD = /[^ \t\n\f\r]+/g;

/** Returns the URLs of the valid candidates. Browsers ignore the others. */
export function srcsetUrls(srcset: string): Set<string> {
  if (srcset.includes(OVERLONG_COMMA_RUN)) return new Set();
  // The parser prints its input for each invalid candidate, and archived text must not reach the terminal.
  // `Reflect.set` does not throw in a page that has frozen its console.
  const log: unknown = Reflect.get(console, "log");
  Reflect.set(console, "log", undefined);
  try {
    return new Set(parseSrcset(srcset).map(({ url }) => url));
  } finally {
    Reflect.set(console, "log", log);
  }
}

/** Rewrites the URLs in a `srcset` attribute. Descriptors, commas and spaces stay as they are. */
export function rewriteSrcset(srcset: string, rewrite: (url: string) => string): string {
  const urls = srcsetUrls(srcset);
  if (urls.size === 0) return srcset;
  // The parser gives no positions. A URL runs to the next whitespace, so it is always at the end of a word.
  return srcset.replace(WORD, (word) => {
    const text = word.replace(/,+$/, "");
    // The word may start with the previous candidate's descriptor, as in "1x,/large.png".
    const url = urls.has(text) ? text : text.replace(/^[^,]*,+/, "");
    if (!urls.has(url)) return word;
    return text.slice(0, -url.length) + rewrite(url) + word.slice(text.length);
  });
}
