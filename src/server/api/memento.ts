// RFC 7089. `base` is a collection's address, with its final slash.
import { type Capture, keyOf, keySpan } from "../../store/capture.js";
import type { Collection } from "../../store/collection.js";
import { type Exchange, headerSafe, redirect, replyStream } from "../../replay/http.js";
import { matchFor, NotArchived } from "../../replay/serving.js";
import { acceptedTime, END_OF_TIME, httpDate } from "../../replay/time.js";

const link = (url: string, attributes: string): string => `<${headerSafe(url)}>; ${attributes}`;
const LINK_FORMAT = 'type="application/link-format"';

function mementoLink(base: string, { timestamp, url }: Capture, rel = "memento"): string {
  return link(`${base}${timestamp}/${url}`, `rel="${rel}"; datetime="${httpDate(timestamp)}"`);
}

export function mementoLinks(base: string, capture: Capture): string {
  const { url } = capture;
  // Clients refuse a head of many kilobytes.
  if (url.length > 2000) return link(url, 'rel="original"');
  const timeMap = link(`${base}timemap/link/${url}`, `rel="timemap"; ${LINK_FORMAT}`);
  return [
    link(url, 'rel="original"'),
    link(base + url, 'rel="timegate"'),
    timeMap,
    mementoLink(base, capture),
  ].join(", ");
}

export async function answerTimeGate(
  exchange: Exchange,
  collection: Collection,
  url: string,
  base: string,
): Promise<void> {
  exchange.policy = [...exchange.policy, "Vary", "accept-datetime"];
  const timestamp = acceptedTime(exchange) ?? END_OF_TIME;
  const { capture } = await matchFor(exchange, { collection, url, timestamp, destination: undefined });
  redirect(exchange, `${base}${capture.timestamp}/${capture.url}`, ["Link", mementoLinks(base, capture)]);
}

export async function answerTimeMap(
  exchange: Exchange,
  collection: Collection,
  url: string,
  base: string,
): Promise<void> {
  const span = keySpan(keyOf(url));
  const [[first], [last]] = (await Promise.all(
    [false, true].map((reverse) => collection.index.page({ ...span, reverse, limit: 1 })),
  )) as [Capture[], Capture[]];
  if (!first || !last) throw new NotArchived({ collection, url });
  const isSame = (a: Capture, b: Capture): boolean => a.file === b.file && a.offset === b.offset;
  const relOf = (capture: Capture): string =>
    `${isSame(capture, first) ? "first " : ""}${isSame(capture, last) ? "last " : ""}memento`;
  const period = `from="${httpDate(first.timestamp)}"; until="${httpDate(last.timestamp)}"`;
  async function* links(): AsyncGenerator<string, void> {
    const self = link(`${base}timemap/link/${url}`, `rel="self"; ${LINK_FORMAT}; ${period}`);
    yield [link(url, 'rel="original"'), self, link(base + url, 'rel="timegate"')].join(",\n");
    for await (const page of collection.pages(span))
      yield page.map((capture) => `,\n${mementoLink(base, capture, relOf(capture))}`).join("");
    yield "\n";
  }
  await replyStream(exchange, "application/link-format", links());
}
