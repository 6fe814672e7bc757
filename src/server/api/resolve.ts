// The API call that decides whether the text in the UI's search box is a URL, a URL pattern, or words to search for.
import { urlSpan, withScheme } from "../../store/capture.js";
import type { CollectionContext } from "../context.js";
import type { Answers } from "./answers.js";

/** Text that can only be a URL or a pattern: `scheme://…`, `*`, `*.domain`, `www.…` or `host.tld/path`. */
const CERTAINLY_URL = /^(?:[a-z][a-z\d+.-]*:\/\/\S|\*$|\*\.\S+$|www\.\S+$|[^\s"/]+\.[^\s"/.]{2,}\/\S*$)/i;
/** Text that could be a host or a word, such as `node.js`. It counts as a URL only if the collection has it. */
const POSSIBLY_URL = /^(?:[^\s"/]+[.:][^\s"]+|localhost(?:\/\S*)?)$/i;
const HAS_WILDCARD = /^(?:https?:\/\/)?\*\.|\*$/i;
const HOST_ONLY = /^(?:https?:\/\/)?([^/?#]+)\/?$/i;
const URL_IN_ANGLE_BRACKETS = /^<(.*:\/\/.*)>$/;

export async function resolve({ view, query }: CollectionContext): Promise<Answers["resolve"]> {
  const text = query.required("q").replace(URL_IN_ANGLE_BRACKETS, "$1");
  if (/^site:\S+$/i.test(text)) return { kind: "captures", url: `*.${text.slice("site:".length)}` };
  const isCertainlyUrl = CERTAINLY_URL.test(text);
  if (!isCertainlyUrl && !POSSIBLY_URL.test(text)) return { kind: "text" };

  const hasCaptures = async (pattern: string): Promise<boolean> => {
    const captures = await view.page({ ...urlSpan(pattern), limit: 1 });
    return captures.length > 0;
  };
  if (HAS_WILDCARD.test(text))
    return isCertainlyUrl || (await hasCaptures(text)) ? { kind: "captures", url: text } : { kind: "text" };
  if (await hasCaptures(text)) return { kind: "history", url: withScheme(text) };

  // The URL itself was not captured, but others of its domain or under its path may have been.
  const host = HOST_ONLY.exec(text)?.[1];
  const widerPattern = host ? `*.${host}` : `${text}*`;
  if (await hasCaptures(widerPattern)) return { kind: "captures", url: widerPattern };
  return isCertainlyUrl ? { kind: "history", url: withScheme(text) } : { kind: "text" };
}
