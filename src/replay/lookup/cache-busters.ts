import { type Capture, prefixSpan } from "../../store/capture.js";
import type { Collection } from "../../store/collection.js";

/* A parameter is ignored only where it cannot be what names the content: `t` is as often a thread as a time. */

export const CALLBACK = /^(?:callback|jsonp|jsoncallback|jsonpcallback)=/i;
const ALWAYS = /^(?:_+|_dc|_ts?|cb|cache_?bust(?:er)?|no_?cache|bust|rand|random|rnd|utm_\w+)(?:=|$)/;
const CLOCK = /^(?:(?:t|ts|time|timestamp|now|r|v|z|ord)=)?(?:1\d{9}(?:\d{3})?|0\.\d{8,})$/;
const STATIC_FILE = /\.(?:m?js|css|woff2?|ttf|otf|eot|wasm|png|jpe?g|gif|svg|webp|avif|ico)$/;
const VERSION = /^(?:v|ver|version|rev|build)=/;
/** How many captures of one path are compared. */
const MAX_COMPARED = 20_000;

function parametersOf(key: string, isStatic: boolean): string[] {
  const at = key.indexOf("?");
  const busts = (parameter: string): boolean =>
    parameter === "" ||
    ALWAYS.test(parameter) ||
    CALLBACK.test(parameter) ||
    CLOCK.test(parameter) ||
    (isStatic && VERSION.test(parameter));
  return at < 0
    ? []
    : key
        .slice(at + 1)
        .split("&")
        .filter((parameter) => !busts(parameter));
}

/** The captures whose keys differ from this one in cache-busters alone. A player may also add parameters of its own. */
export async function lookAlikes(collection: Collection, key: string, isMedia: boolean): Promise<Capture[]> {
  const path = key.split("?", 1)[0]!;
  const isStatic = STATIC_FILE.test(path);
  const wanted = parametersOf(key, isStatic);
  const mayHaveMore = isMedia && /\.(?:mp[34]|m4[av]|webm|og[agv]|mov|wav)$/.test(path);
  const matches = (capture: Capture): boolean => {
    const had = parametersOf(capture.key, isStatic);
    return (
      (mayHaveMore || had.length === wanted.length) &&
      had.every((one, i) => (mayHaveMore ? wanted.includes(one) : one === wanted[i]))
    );
  };
  const found = await collection.index.page({
    from: [path, "0"],
    to: [path, "9".repeat(14)],
    limit: 100,
    reverse: true,
  });
  const alike = found.filter(matches);
  let compared = 0;
  for await (const page of collection.pages(prefixSpan(`${path}?`))) {
    alike.push(...page.filter(matches));
    if ((compared += page.length) >= MAX_COMPARED) break;
  }
  return alike.filter((capture) => capture.key !== key);
}
