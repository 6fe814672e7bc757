// The home page.
import type { VNode } from "preact";
import type { Answers } from "../../server/api/answers.js";
import { formatPeriod } from "../dates.js";
import { useApi, WhenLoaded } from "./api.js";
import { EmptyState, Heading } from "./components.js";
import { formatCount, formatSize } from "./format.js";
import { SearchBox } from "./forms.js";
import { overviewUrl } from "./urls.js";

const EXAMPLE_COMMANDS = `warcsmith crawl --mirror https://example.org/ -o example.warc.gz
warcsmith ingest --name example example.warc.gz`;

function EmptyStore(): VNode {
  return (
    <EmptyState title="This store is empty">
      <p>
        Capture a site, or take any WARC, ARC or WACZ file, and add it to a collection. Then load this page
        again.
      </p>
      <pre>{EXAMPLE_COMMANDS}</pre>
      <p>
        To look at a file without keeping it, run <code>warcsmith serve FILE</code>.
      </p>
    </EmptyState>
  );
}

function CollectionTile({ summary }: { summary: Answers["collections"]["collections"][number] }): VNode {
  return (
    <li class="card">
      <h2>
        <a href={overviewUrl(summary.name)}>{summary.name}</a>
      </h2>
      {"error" in summary ? (
        <p class="bad">{summary.error}</p>
      ) : (
        <>
          <p>{formatCount(summary.captures, "capture")}</p>
          <p class="soft">{formatPeriod(summary.first, summary.last)}</p>
          <p class="soft">
            {formatSize(summary.size)} in {formatCount(summary.files, "file")}
          </p>
        </>
      )}
    </li>
  );
}

/** Lists the store's collections, or says how to add one. */
export function HomeView(): VNode {
  const state = useApi("", "collections");
  return (
    <>
      <Heading title="Collections" />
      <WhenLoaded state={state}>
        {({ collections }) =>
          collections.length === 0 ? (
            <EmptyStore />
          ) : (
            <>
              <SearchBox collections={collections.map(({ name }) => name)} />
              <ul class="tiles collections">
                {collections.map((summary) => (
                  <CollectionTile summary={summary} />
                ))}
              </ul>
            </>
          )
        }
      </WhenLoaded>
    </>
  );
}
