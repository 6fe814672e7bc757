// The calls that the text index answers.
import { keyOf, keySpan } from "../../store/capture.js";
import type { SearchOptions, TextCapture } from "../../store/text/results.js";
import { byCloseness } from "../../replay/lookup/nearest.js";
import type { Answers, CaptureLink, Coverage } from "./answers.js";
import { type Call, token } from "./call.js";
import { storeTasks } from "../../store/tasks.js";

async function textIndex({ collection, workers }: Call): Promise<[path: string | undefined, Coverage]> {
  const path = await collection.textPath();
  const indexed = path === undefined ? 0 : await workers.run(storeTasks.textFiles, path);
  return [indexed > 0 ? path : undefined, { indexed, files: (await collection.index.files()).length }];
}

export function searchFilters(call: Call): SearchOptions {
  return { host: call.optional("host"), ...call.period };
}

/** A permanent link leads to the first capture of a GET in its second. */
async function linkTo({ collection }: Call, capture: TextCapture): Promise<CaptureLink> {
  const { url, timestamp, file, offset } = capture;
  const rivals = await collection.index.page({ ...keySpan(keyOf(url), timestamp, timestamp), limit: 10 });
  const first = rivals.sort(byCloseness(timestamp)).find((one) => one.url === url);
  return {
    id: token(url, capture),
    url,
    timestamp,
    hasLink: /^https?:/i.test(url) && first?.file === file && first.offset === offset,
  };
}

export async function search(call: Call): Promise<Answers["search"]> {
  const options = {
    ...searchFilters(call),
    limit: call.count("limit", 20, 100),
    offset: call.count("offset", 0, 1_000_000),
  };
  const words = call.required("q");
  const [path, coverage] = await textIndex(call);
  const { total, hits } = path
    ? await call.workers.run(storeTasks.search, path, words, options)
    : { total: 0, hits: [] };
  const linked = hits.map(async (hit) => ({
    ...hit,
    captures: await Promise.all(hit.captures.map((one) => linkTo(call, one))),
  }));
  return { total, hits: await Promise.all(linked), coverage };
}

export async function pages(call: Call): Promise<Answers["pages"]> {
  const after = call.optional("after") ?? "";
  const limit = call.count("limit", 24, 1000);
  const [path, coverage] = await textIndex(call);
  return {
    ...(path ? await call.workers.run(storeTasks.pages, path, after, limit) : { pages: [] }),
    coverage,
  };
}

export async function graph(call: Call): Promise<Answers["graph"]> {
  const [path, coverage] = await textIndex(call);
  const { total, hosts, edges } = path
    ? await call.workers.run(storeTasks.hostLinks, path)
    : { total: 0, hosts: [], edges: [] };
  const counted = (count: number, noun: string): string =>
    `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const nodes = hosts.map(({ name, pages: own, linkedFrom }) => ({
    label: name,
    rank: linkedFrom + Math.sqrt(own),
    isFaint: own === 0,
    facts: `${own > 0 ? counted(own, "captured page") : "No captured page"} · linked from ${counted(linkedFrom, "host")}`,
  }));
  return { nodes, edges, total, coverage };
}
