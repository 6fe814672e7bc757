// The calls that the capture index answers.
import {
  type Capture,
  EVERYTHING,
  hostName,
  keyOf,
  keySpan,
  type Span,
  urlSpan,
  withScheme,
} from "../../store/capture.js";
import { type Facet, facetOf } from "../../store/census.js";
import { similarPages } from "../../store/similar.js";
import { periodOf } from "../../warc/date.js";
import type { Answers, Count } from "./answers.js";
import { type Call, itemOf, token } from "./call.js";
import { withChanges } from "./changes.js";

/** A call looks at this many captures at most, and then says where to go on. */
const MAX_SCANNED = 10_000;
const SHOWN = 12;
const ALL = 100_000;

export async function summary({ collection }: Call): Promise<Answers["summary"]> {
  const top = async (
    facet: Facet,
    limit: number,
    name = (value: string): string => value,
  ): Promise<Count[]> =>
    (await collection.index.tallies(facet, limit)).map(({ value, count }) => [name(value) || "-", count]);
  return {
    ...(await collection.summary()),
    days: (await top("day", ALL)).sort(([a], [b]) => (a < b ? -1 : 1)),
    hosts: await top("host", SHOWN, hostName),
    mimes: await top("mime", SHOWN),
    statuses: await top("status", SHOWN),
  };
}

/** The captures that a call's `url`, `host`, `mime`, `status`, `from` and `to` choose: where they lie, and a test. */
export async function selection(call: Call): Promise<[Span, (capture: Capture) => boolean]> {
  const [url = "*", host] = [call.optional("url"), call.optional("host")];
  const [from, to] = periodOf(call.period);
  const spans = [urlSpan(url), ...(host && host !== "-" ? [urlSpan(host, "host")] : [])];
  const wanted: [Facet, string][] = host === "-" ? [["host", ""]] : [];
  /** The tallies know between which keys the captures of a type, a status or a day are. */
  const narrow = async (facet: Facet, test: (value: string) => boolean): Promise<void> => {
    const tallies = await call.collection.index.tallies(facet, ALL);
    const keys = tallies.flatMap(({ value, first, last }) => (test(value) ? [first, last] : [])).sort();
    if (tallies.length < ALL)
      spans.push({ from: keySpan(keys[0] ?? "~").from, to: keySpan(keys.at(-1) ?? "!").to });
  };
  for (const facet of ["mime", "status"] as const) {
    const value = call.optional(facet)?.toLowerCase().replace(/^-$/, "");
    if (value === undefined) continue;
    wanted.push([facet, value]);
    await narrow(facet, (other) => other === value);
  }
  if (call.period.from ?? call.period.to)
    await narrow("day", (day) => day >= from.slice(0, 8) && day <= to.slice(0, 8));
  // The keys of a domain do not sort by path, so that has to be tested.
  const [, bare, star] = /^(?:https?:\/\/)?\*\.([^/]+\/.*?)(\*?)$/is.exec(url) ?? [];
  const pathOf = (key: string): string => key.slice(key.indexOf(")") + 1);
  const path = bare && !/^[^/]+\/$/.test(bare) ? pathOf(urlSpan(bare + star!).from[0]) : undefined;
  const keys = (side: keyof Span): string[] => [EVERYTHING, ...spans].map((span) => span[side][0]).sort();
  return [
    { from: [keys("from").at(-1)!, from], to: [keys("to")[0]!, to] },
    (capture) =>
      capture.timestamp >= from &&
      capture.timestamp <= to &&
      (path === undefined || (star ? pathOf(capture.key).startsWith(path) : pathOf(capture.key) === path)) &&
      wanted.every(([facet, value]) => facetOf(facet, capture) === value),
  ];
}

async function scan(
  call: Call,
  span: Span,
  test: (capture: Capture) => boolean,
  limit: number,
): Promise<{ found: Capture[]; next: string | undefined }> {
  const cursor = call.optional("after") === undefined ? undefined : call.place("after");
  const after = cursor && cursor.name >= span.from[0] ? { ...cursor, key: cursor.name } : undefined;
  const found: Capture[] = [];
  let [scanned, last]: [number, Capture | undefined] = [0, undefined];
  for await (const page of call.collection.pages({ ...span, after }, Math.min(1000, limit + 1))) {
    for (const capture of page) {
      const isChosen = test(capture);
      if (scanned++ === MAX_SCANNED || (isChosen && found.length === limit))
        return { found, next: token(last!.key, last!) };
      if (isChosen) found.push(capture);
      last = capture;
    }
  }
  return { found, next: undefined };
}

export async function captures(call: Call): Promise<Answers["captures"]> {
  const { found, next } = await scan(call, ...(await selection(call)), call.count("limit", 50, 1000));
  return { captures: found.map(itemOf), next };
}

export async function history(call: Call): Promise<Answers["history"]> {
  const { collection } = call;
  const url = withScheme(call.required("url"));
  const key = keyOf(url);
  const { found, next } = await scan(call, keySpan(key), () => true, call.count("limit", 2000, 5000));
  const earlier =
    found[0] && call.optional("after")
      ? await collection.index.page({ ...keySpan(key), after: found[0], reverse: true, limit: 200 })
      : [];
  const items = await withChanges(collection, [...earlier.reverse(), ...found]);
  const similar = found.length > 0 ? [] : await similarPages(collection, url, 8);
  return { captures: items.slice(earlier.length), next, similar: similar.map((all) => itemOf(all.at(-1)!)) };
}

/** What someone means by what they typed. `node.js` is a URL only if the collection has that host. */
export async function resolve(call: Call): Promise<Answers["resolve"]> {
  const typed = call.required("q").replace(/^<(.*:\/\/.*)>$/, "$1");
  if (/^site:\S+$/i.test(typed)) return { kind: "captures", url: `*.${typed.slice("site:".length)}` };
  const has = async (pattern: string): Promise<boolean> =>
    (await call.collection.index.page({ ...urlSpan(pattern), limit: 1 })).length > 0;
  const isPlainlyUrl =
    /^(?:[a-z][a-z\d+.-]*:\/\/\S|\*$|\*\.\S+$|www\.\S+$|[^\s"/]+\.[^\s"/.]{2,}\/\S*$)/i.test(typed);
  if (!isPlainlyUrl && !/^(?:[^\s"/]+[.:][^\s"]+|localhost(?:\/\S*)?)$/i.test(typed)) return { kind: "text" };
  if (/^(?:https?:\/\/)?\*\.|\*$/i.test(typed))
    return isPlainlyUrl || (await has(typed)) ? { kind: "captures", url: typed } : { kind: "text" };
  if (await has(typed)) return { kind: "history", url: withScheme(typed) };
  const host = /^(?:https?:\/\/)?([^/?#]+)\/?$/i.exec(typed)?.[1];
  const url = host ? `*.${host}` : `${typed}*`;
  if (await has(url)) return { kind: "captures", url };
  return isPlainlyUrl ? { kind: "history", url: withScheme(typed) } : { kind: "text" };
}
