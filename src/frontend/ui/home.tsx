import type { VNode } from "preact";
import { Loaded, useApi } from "./api.js";
import { counted, Empty, Heading, period, size } from "./parts.js";
import { SearchBox } from "./search.js";

const FILLING = `warcsmith crawl --mirror https://example.org/ -o example.warc.gz
warcsmith ingest --name example example.warc.gz`;

export function HomeView(): VNode {
  return (
    <>
      <Heading title="Collections" />
      <Loaded from={useApi("", "collections")}>
        {({ collections }) =>
          collections.length === 0 ? (
            <Empty title="This store is empty">
              <p>
                Capture a site, or take any WARC, ARC or WACZ file, and add it to a collection. Then load this
                page again.
              </p>
              <pre>{FILLING}</pre>
              <p>
                To look at a file without keeping it, run <code>warcsmith serve FILE</code>.
              </p>
            </Empty>
          ) : (
            <>
              <SearchBox names={collections.map(({ name }) => name)} typed="" />
              <ul class="tiles collections">
                {collections.map((one) => (
                  <li class="card">
                    <h2>
                      <a href={`/${one.name}/`}>{one.name}</a>
                    </h2>
                    {"error" in one ? (
                      <p class="bad">{one.error}</p>
                    ) : (
                      <>
                        <p>{counted(one.captures, "capture")}</p>
                        <p class="soft">{period(one.first, one.last)}</p>
                        <p class="soft">
                          {size(one.size)} in {counted(one.files, "file")}
                        </p>
                      </>
                    )}
                  </li>
                ))}
              </ul>
            </>
          )
        }
      </Loaded>
    </>
  );
}
