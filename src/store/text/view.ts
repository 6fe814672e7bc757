// A collection's text index as one reader sees it. `CollectionView.textIndex` opens it.
import type { ThreadPool } from "../../threads/pool.js";
import { type Capture, hostName, hostOfKey } from "../capture.js";
import type { Collection } from "../collection.js";
import { storeTasks } from "../tasks.js";
import type { Coverage, HostLinks, PageList, SearchOptions, SearchResults, TextCapture } from "./results.js";

/** The queries of a text index. They run in other threads, and leave out hidden captures. */
export interface TextView {
  readonly coverage: Coverage;
  /** One page of results, the best match first. */
  search(words: string, options: SearchOptions): Promise<SearchResults>;
  /** Every capture that a search finds. */
  matches(words: string, options: SearchOptions): AsyncIterable<TextCapture> | Iterable<TextCapture>;
  /** The URLs that have a title, those with the shortest paths first. */
  pages(after: string, limit: number): Promise<PageList>;
  hostLinks(): Promise<HostLinks>;
}

export async function openTextView(
  collection: Collection,
  hidden: readonly Capture[],
  threads: ThreadPool,
): Promise<TextView> {
  const path = await collection.textPath();
  const indexed = path === undefined ? 0 : await threads.run(storeTasks.textFiles, path);
  const coverage = { indexed, files: (await collection.index.files()).length };
  if (path === undefined || indexed === 0) return emptyTextView(coverage);

  const hiddenRecords = hidden.map(({ file, offset }) => ({ file, offset }));
  return {
    coverage,
    search: (words, options) => threads.run(storeTasks.search, path, words, options, hiddenRecords),
    async *matches(words, options) {
      let after: number | undefined = 0;
      while (after !== undefined) {
        const textId: number = after;
        const batch = await threads.run(storeTasks.matches, path, words, options, textId, hiddenRecords);
        yield* batch.captures;
        after = batch.next;
      }
    },
    pages: (after, limit) => threads.run(storeTasks.pages, path, after, limit, hiddenRecords),
    async hostLinks() {
      const links = await threads.run(storeTasks.hostLinks, path);
      return hidden.length === 0 ? links : withoutHostsOf(hidden, links);
    },
  };
}

/** The view of a collection whose text has not been indexed. */
function emptyTextView(coverage: Coverage): TextView {
  return {
    coverage,
    search: async () => ({ total: 0, hits: [] }),
    matches: () => [],
    pages: async () => ({ pages: [] }),
    hostLinks: async () => ({ total: 0, hosts: [], edges: [] }),
  };
}

/**
 * The index counts links by host and not by capture, so one capture's links cannot be subtracted. Instead, this leaves
 * out every host that has a hidden capture, and every uncaptured host that only those link to.
 */
function withoutHostsOf(hidden: readonly Capture[], { hosts, edges }: HostLinks): HostLinks {
  const hiddenHosts = new Set(hidden.map(({ key }) => hostName(hostOfKey(key))));
  const isShown = (index: number): boolean => !hiddenHosts.has(hosts[index]!.name);
  const shownEdges = edges.filter(([source, target]) => isShown(source) && isShown(target));

  const shownHosts: HostLinks["hosts"] = [];
  const newIndexes = new Map<number, number>();
  for (const [index, host] of hosts.entries()) {
    const linkedFrom = shownEdges.filter(([, target]) => target === index).length;
    if (!isShown(index) || (host.pages === 0 && linkedFrom === 0)) continue;
    newIndexes.set(index, shownHosts.length);
    shownHosts.push({ ...host, linkedFrom });
  }
  return {
    total: shownHosts.length,
    hosts: shownHosts,
    edges: shownEdges.map(([source, target, pages]) => [
      newIndexes.get(source)!,
      newIndexes.get(target)!,
      pages,
    ]),
  };
}
