// Works out how a request was spelled in the archive, if parts of it were masked at capture.
//
// A capture also masks what it learned from forms and earlier traffic, which replay cannot know. So the masks in the
// captures of the same path show which parts of the request to mask.
import { type KeyedRequest, requestQuery } from "../../cdx/request-key.js";
import { ANY_MASK, MASK, maskInSamePlaces, maskLike } from "../../http/masking/mask.js";
import {
  encodeByteString,
  fromByteString,
  percentEscape,
  percentUnescape,
  toByteString,
} from "../../message/bytes.js";
import { type Capture, keyOf, prefixSpan } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import { ViewCache } from "../view-cache.js";
import { withoutQuery } from "./cache-busters.js";

/** A request with masks in some of its values. */
export interface MaskedRequest {
  readonly url: string;
  /** What its body adds to its key. */
  readonly bodyQuery: string | undefined;
}

/** The parameters that have masks in one capture: in its URL, and in its key, which also has those of the body. */
interface MaskPattern {
  readonly inUrl: readonly string[];
  readonly inKey: readonly string[];
}

/** How many captures of a path are examined, and how many different patterns are taken from them. */
const MAX_EXAMINED = 20_000;
const MAX_PATTERNS = 50;
/** A path with fewer captures than this is examined again for each request. */
const MIN_REMEMBERED = 32;
const MAX_REMEMBERED_PATTERNS = 5000;
/** How many starts of a secret are tried in a path, and how many ends for each. */
const MAX_PATH_POSITIONS = 12;
/** The start of a word in a path, with enough characters after it for a secret. */
const WORD_START = /(?<=[^a-z\d])[^/](?=.{5})/gi;
const WORD_END = /(?<=[^/]{6})(?![a-z\d])/gi;
const MAX_PARAMETERS = 1000;

/** Without this, each missing `/thumb.php?id=N` would examine all the others. */
const patternsByPath = new ViewCache<MaskPattern[]>(MAX_REMEMBERED_PATTERNS);

async function firstKeyWith(view: CollectionView, prefix: string): Promise<string | undefined> {
  const [capture] = await view.page({ ...prefixSpan(prefix), limit: 1 });
  return capture?.key;
}

/** The captured spellings of a URL without a query that have a mask in place of a part of its path. */
async function* maskedPaths(view: CollectionView, url: string): AsyncIterable<string> {
  const pathStart = url.indexOf("/", "https://".length);
  const starts = [...url.matchAll(WORD_START)].filter(({ index }) => pathStart > 0 && index > pathStart);
  for (const { index: start } of starts.slice(0, MAX_PATH_POSITIONS)) {
    const prefix = keyOf(url.slice(0, start) + MASK);
    const key = await firstKeyWith(view, prefix);
    const [model] = ANY_MASK.exec(key?.slice(prefix.length - MASK.length) ?? "") ?? [];
    if (model === undefined) continue;
    const [segment = ""] = url.slice(start).split("/", 1);
    for (const { index: length } of [...segment.matchAll(WORD_END)].slice(-MAX_PATH_POSITIONS)) {
      const masked =
        url.slice(0, start) + maskLike(segment.slice(0, length), model) + url.slice(start + length);
      if (await firstKeyWith(view, keyOf(masked))) yield masked;
    }
  }
}

async function patternsIn(pages: AsyncIterable<Capture[]> | Iterable<Capture[]>): Promise<MaskPattern[]> {
  const hasMask = (parameter: string): boolean => parameter.includes(MASK);
  const patterns = new Map<string, MaskPattern>();
  let examined = 0;
  for await (const page of pages) {
    for (const { key, url } of page.filter((capture) => hasMask(capture.key))) {
      const inKey = parametersOf(key).filter(hasMask);
      const withoutTags = inKey.join("&").replace(/(?<=masked-)[\da-f]+/g, "");
      if (patterns.size < MAX_PATTERNS)
        patterns.set(withoutTags, { inUrl: parametersOf(url).filter(hasMask), inKey });
    }
    examined += page.length;
    if (examined >= MAX_EXAMINED) break;
  }
  return [...patterns.values()];
}

/** The different ways in which the captures of a key without a query have masks in their queries. */
async function patternsOf(view: CollectionView, path: string): Promise<MaskPattern[]> {
  const remembered = patternsByPath.get(view, path);
  if (remembered) return remembered;
  const span = prefixSpan(`${path}?`);
  const firstPage = await view.page({ ...span, limit: MIN_REMEMBERED });
  if (firstPage.length < MIN_REMEMBERED) return patternsIn([firstPage]);
  const patterns = await patternsIn(view.pages(span));
  patternsByPath.set(view, path, patterns, patterns.length + 1);
  return patterns;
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

/** A parameter as a key has it. One with a `&` or a `#` in its value stays whole. */
function keyFormOf(parameter: string): string {
  const escaped = parameter.replace(/[^!-~]+/g, (text) =>
    encodeByteString(text).replace(/./gs, percentEscape),
  );
  return percentUnescape(escaped)
    .replace(/[^!-~]|[#%]/g, percentEscape)
    .toLowerCase();
}

/** Masks each parameter in the same places as the first of the models that it fits. */
function withMasks(
  parameters: readonly string[],
  models: readonly string[],
  normalize: (parameter: string) => string = String,
): string {
  const mask = (parameter: string): string | undefined =>
    models
      .map((model) => maskInSamePlaces(normalize(parameter), model))
      .find((masked) => masked !== undefined);
  return parameters.map((parameter) => mask(parameter) ?? parameter).join("&");
}

/** The spellings of a request that the masks in the captures suggest. */
export async function* maskedSpellings(
  view: CollectionView,
  url: string,
  submission: KeyedRequest | undefined,
): AsyncIterable<MaskedRequest> {
  const urlParameters = parametersOf(url);
  async function* spellingsAt(path: string): AsyncIterable<MaskedRequest> {
    if (urlParameters.length === 0 && !submission) return;
    const patterns = await patternsOf(view, keyOf(path));
    const bodyParameters = submission && patterns.length > 0 ? bodyParametersOf(submission) : undefined;
    for (const { inUrl, inKey } of patterns) {
      const query = withMasks(urlParameters, inUrl);
      const bodyQuery = bodyParameters && withMasks(bodyParameters, inKey, keyFormOf);
      const isChanged = query !== urlParameters.join("&") || bodyQuery !== bodyParameters?.join("&");
      if (isChanged) yield { url: query === "" ? path : `${path}?${query}`, bodyQuery };
    }
  }
  const ownPath = withoutQuery(url);
  yield* spellingsAt(ownPath);
  for await (const path of maskedPaths(view, ownPath)) {
    yield { url: path + url.slice(ownPath.length), bodyQuery: undefined };
    yield* spellingsAt(path);
  }
}
