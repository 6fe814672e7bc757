// Works out how a request was spelled in the archive, if parts of it were masked at capture.
//
// A capture also masks what it learned from forms and earlier traffic, which replay cannot know. So the masks in the
// captures of the same path show which parts of the request to mask.
import { type KeyedRequest, requestQuery } from "../../cdx/request-key.js";
import { couldBeMaskedAs, MASK } from "../../http/masking/mask.js";
import { fromByteString, percentUnescape, toByteString } from "../../message/bytes.js";
import { type Capture, keyOf, prefixSpan } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import { withoutQuery } from "./cache-busters.js";
import { byCloseness } from "./nearest.js";

/** A request with masks in some of its values. */
export interface MaskedRequest {
  readonly url: string;
  /** What its body adds to its key. */
  readonly bodyQuery: string | undefined;
}

/** How many captures of the request's path are examined. */
const MAX_EXAMINED = 20_000;
/** At how many places in a path a mask is looked for, and how many captures are examined for each. */
const MAX_PATH_POSITIONS = 12;
const MAX_PER_POSITION = 1000;
/** The start of a word in a path, with enough characters after it for a secret. */
const WORD_START = /(?<=[^a-z\d])[^/](?=.{5})/g;
const MAX_SPELLINGS = 20;
const MAX_PARAMETERS = 1000;

/** The captures with a mask in their key that have this path, or have a mask in place of a part of it. */
async function maskedCaptures(view: CollectionView, path: string): Promise<Capture[]> {
  const captures: Capture[] = [];
  let examined = 0;
  for await (const page of view.pages(prefixSpan(`${path}?`))) {
    captures.push(...page.filter(({ key }) => key.includes(MASK)));
    examined += page.length;
    if (examined >= MAX_EXAMINED) break;
  }
  const positions = [...path.matchAll(WORD_START)].filter(({ index }) => index > path.indexOf(")/") + 1);
  for (const { index } of positions.slice(0, MAX_PATH_POSITIONS))
    captures.push(
      ...(await view.page({ ...prefixSpan(path.slice(0, index) + MASK), limit: MAX_PER_POSITION })),
    );
  return captures;
}

function parametersOf(url: string): string[] {
  const queryStart = url.indexOf("?") + 1;
  return queryStart === 0 ? [] : url.slice(queryStart).split("&");
}

/** The parameters that a body adds to a key. Those of a form are encoded one by one, as a password may have a `&`. */
function bodyParametersOf({ method, type, body }: KeyedRequest): string[] {
  if (type?.essence !== "application/x-www-form-urlencoded")
    return requestQuery(method, type, body)?.split("&") ?? [];
  const methodParameter = requestQuery(method, type, fromByteString("")) ?? "";
  const fields = toByteString(body).split("&", MAX_PARAMETERS);
  const encode = (field: string): string =>
    requestQuery(method, type, fromByteString(field))?.slice(methodParameter.length + "&".length) ?? "";
  return [methodParameter, ...fields.map(encode)];
}

/** A parameter without the differences that a key ignores. */
function normalized(parameter: string): string {
  return percentUnescape(parameter).toLowerCase();
}

/** Replaces each parameter with the captured one that masking could have made of it. */
function withMasks(parameters: readonly string[], captured: readonly string[]): string[] {
  const masked = captured.filter((parameter) => parameter.includes(MASK));
  return parameters.map(
    (parameter) =>
      masked.find((other) => couldBeMaskedAs(normalized(parameter), normalized(other))) ?? parameter,
  );
}

/** The spellings of a request that the captures' masks suggest, those of the closest captures first. */
export async function maskedSpellings(
  view: CollectionView,
  url: string,
  submission: KeyedRequest | undefined,
  timestamp: string,
): Promise<MaskedRequest[]> {
  const path = withoutQuery(keyOf(url));
  const captures = await maskedCaptures(view, path);
  if (captures.length === 0) return [];
  const urlParameters = parametersOf(url);
  const bodyParameters = submission && bodyParametersOf(submission);
  const spellings = new Map<string, MaskedRequest>();
  for (const capture of captures.sort(byCloseness(timestamp))) {
    const capturedPath = withoutQuery(capture.key);
    if (capturedPath !== path && !couldBeMaskedAs(path, capturedPath, "/")) continue;
    const query = withMasks(urlParameters, parametersOf(capture.url)).join("&");
    const maskedUrl = withoutQuery(capturedPath === path ? url : capture.url) + (query && `?${query}`);
    const bodyQuery = bodyParameters && withMasks(bodyParameters, parametersOf(capture.key)).join("&");
    spellings.set(`${maskedUrl} ${bodyQuery}`, { url: maskedUrl, bodyQuery });
    if (spellings.size >= MAX_SPELLINGS) break;
  }
  return [...spellings.values()];
}
