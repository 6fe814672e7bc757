import { tokenizer, TokenType } from "@csstools/css-tokenizer";
import type { OnReference } from "./references.js";

/** A URL in CSS. It is written from `start` to `end`, as a string or as an unquoted `url()`. */
export interface CssUrl {
  readonly url: string;
  readonly start: number;
  readonly end: number;
  readonly isString: boolean;
}

export function scanCss(css: string, onReference: OnReference): void {
  for (const { url } of cssUrls(css)) onReference(url, "asset");
}

/** The URLs of a stylesheet or a style attribute: in `url()`, `@import` and `image-set()`. */
export function* cssUrls(css: string): Iterable<CssUrl> {
  if (!/url|import|image-set|\\/i.test(css)) return;
  const tokens = tokenizer({ css });
  /** The functions that are open, and the at-rule whose prelude this is. */
  const open: string[] = [];
  let rule = "";
  while (!tokens.endOfFile()) {
    const token = tokens.nextToken();
    if (token[0] === TokenType.AtKeyword) rule = token[4].value.toLowerCase();
    else if (token[0] === TokenType.Semicolon || token[0] === TokenType.OpenCurly) rule = "";
    else if (token[0] === TokenType.Function) open.push(token[4].value.toLowerCase());
    else if (token[0] === TokenType.OpenParen) open.push("");
    else if (token[0] === TokenType.CloseParen) open.pop();
    else if ((token[0] === TokenType.URL || token[0] === TokenType.String) && rule !== "namespace") {
      const takesString =
        open.length === 0 ? rule === "import" : /^(?:url|(?:-webkit-)?image-set)$/.test(open.at(-1)!);
      const isString = token[0] === TokenType.String;
      if (!isString || takesString)
        yield { url: token[4].value, start: token[2], end: token[3] + 1, isString };
    }
  }
}
