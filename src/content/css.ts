// Finds the URLs in CSS.
import { tokenizer, TokenType } from "@csstools/css-tokenizer";
import type { OnReference } from "./references.js";

/** A URL in CSS, and where it is written. */
export interface CssUrl {
  readonly url: string;
  readonly start: number;
  readonly end: number;
  /** Whether the text from `start` to `end` is a quoted string. Otherwise it is a whole unquoted `url()`. */
  readonly isString: boolean;
}

/** CSS without any of these has no URL, and need not be tokenized. A backslash can spell any of the words. */
const MAY_HAVE_URL = /url|import|image-set|\\/i;
const URL_FUNCTIONS = /^(?:url|(?:-webkit-)?image-set)$/;

/** Reports each URL in CSS as an asset. */
export function scanCss(css: string, onReference: OnReference): void {
  for (const { url } of cssUrls(css)) onReference(url, "asset");
}

/** The URLs of a stylesheet or a style attribute: those in `url()`, `@import` and `image-set()`. */
export function* cssUrls(css: string): Iterable<CssUrl> {
  if (!MAY_HAVE_URL.test(css)) return;
  const tokens = tokenizer({ css });
  /** The names of the open functions, innermost last. A plain parenthesis has an empty name. */
  const openFunctions: string[] = [];
  /** The at-rule whose prelude is being read. */
  let atRule = "";
  while (!tokens.endOfFile()) {
    const [type, , start, last, data] = tokens.nextToken();
    switch (type) {
      case TokenType.AtKeyword:
        atRule = data.value.toLowerCase();
        break;
      case TokenType.Semicolon:
      case TokenType.OpenCurly:
        atRule = "";
        break;
      case TokenType.Function:
        openFunctions.push(data.value.toLowerCase());
        break;
      case TokenType.OpenParen:
        openFunctions.push("");
        break;
      case TokenType.CloseParen:
        openFunctions.pop();
        break;
      case TokenType.URL:
      case TokenType.String: {
        const isString = type === TokenType.String;
        const innermost = openFunctions.at(-1);
        const isStringUrl = innermost === undefined ? atRule === "import" : URL_FUNCTIONS.test(innermost);
        // The URL of a namespace is only a name, and is never fetched.
        if (atRule !== "namespace" && (!isString || isStringUrl))
          yield { url: data.value, start, end: last + 1, isString };
        break;
      }
      default:
    }
  }
}
