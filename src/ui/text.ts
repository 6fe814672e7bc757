// The calls that the text index answers.
import type { SearchOptions } from "../archive/text/results.js";
import type { Answers, Coverage } from "./answers.js";
import { type Call, token } from "./call.js";

async function textIndex({ collection, workers }: Call): Promise<[path: string | undefined, Coverage]> {
  const path = await collection.textPath();
  const indexed = path === undefined ? 0 : await workers.run("textFiles", path);
  return [indexed > 0 ? path : undefined, { indexed, files: (await collection.index.files()).length }];
}

export function searchFilters(call: Call): SearchOptions {
  return { host: call.optional("host"), ...call.period };
}

export async function search(call: Call): Promise<Answers["search"]> {
  const options = {
    ...searchFilters(call),
    limit: call.count("limit", 20, 100),
    offset: call.count("offset", 0, 1_000_000),
  };
  const [words, [path, coverage]] = [call.required("q"), await textIndex(call)];
  const { total, hits } = path
    ? await call.workers.run("search", path, words, options)
    : { total: 0, hits: [] };
  return {
    total,
    hits: hits.map((hit) => ({
      ...hit,
      captures: hit.captures.map((one) => ({
        id: token(one.url, one),
        url: one.url,
        timestamp: one.timestamp,
      })),
    })),
    coverage,
  };
}

export async function pages(call: Call): Promise<Answers["pages"]> {
  const [after, limit] = [call.optional("after") ?? "", call.count("limit", 24, 1000)];
  const [path, coverage] = await textIndex(call);
  return { ...(path ? await call.workers.run("pages", path, after, limit) : { pages: [] }), coverage };
}

export async function graph(call: Call): Promise<Answers["graph"]> {
  const [path, coverage] = await textIndex(call);
  const { total, hosts, edges } = path
    ? await call.workers.run("hostLinks", path)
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
