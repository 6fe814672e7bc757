// A collection's overview, and the list of its pages.
import type { VNode } from "preact";
import type { Answers } from "../../server/api/answers.js";
import { formatDay, formatPeriod } from "../dates.js";
import { useApi, WhenLoaded } from "./api.js";
import { BarChart, Timeline } from "./charts.js";
import { Card, CoverageNote, Heading, Pager } from "./components.js";
import { formatCount, formatSize } from "./format.js";
import type { ViewLocation } from "./router.js";
import { historyUrl, type QueryParams, replayUrl, viewUrl } from "./urls.js";

const PAGES_IN_OVERVIEW = 12;
const PAGES_IN_LIST = 60;

function PageTile({
  collection,
  page,
}: {
  collection: string;
  page: Answers["pages"]["pages"][number];
}): VNode {
  return (
    <li>
      <a class="title" href={replayUrl(collection, page)} dir="auto">
        {page.title}
      </a>
      <span class="address" title={page.url}>
        {page.url}
      </span>
      <a class="soft" href={historyUrl(collection, page.url)}>
        {page.count > 1 ? `${formatCount(page.count, "capture")}, the latest ` : "Captured "}
        {formatDay(page.timestamp)}
      </a>
    </li>
  );
}

interface PageListProps {
  readonly collection: string;
  /** The cursor at which the previous part of the list ended. */
  readonly after?: string | undefined;
  readonly limit: number;
}

function PageList({ collection, after, limit }: PageListProps): VNode {
  const list = useApi(collection, "pages", { after, limit: String(limit) });
  return (
    <WhenLoaded state={list}>
      {({ pages, next, coverage }) => (
        <>
          <CoverageNote collection={collection} coverage={coverage} reload={list.retry} />
          {pages.length === 0 && (
            <p class="soft">
              No page with a title is indexed.{" "}
              <a href={viewUrl(collection, "captures", { mime: "text/html" })}>List the captures of HTML</a>.
            </p>
          )}
          <ul class="tiles pages">
            {pages.map((page) => (
              <PageTile collection={collection} page={page} />
            ))}
          </ul>
          <Pager nextUrl={next && viewUrl(collection, "pages", { after: next })} />
        </>
      )}
    </WhenLoaded>
  );
}

/** Lists a collection's pages by title. */
export function PagesView({ collection, params }: ViewLocation): VNode {
  return (
    <>
      <Heading title="Pages">
        <p>Every page that has a title. Those nearest to their site's home page come first.</p>
      </Heading>
      <div class="card">
        <PageList collection={collection} after={params.after} limit={PAGES_IN_LIST} />
      </div>
    </>
  );
}

/** A collection's overview: its captures by date, host, media type and status, and its first pages. */
export function CollectionPage({ collection }: ViewLocation): VNode {
  const state = useApi(collection, "summary");
  const summary = state.value;
  const capturesUrl = (params: QueryParams): string => viewUrl(collection, "captures", params);
  return (
    <>
      <Heading title={collection}>
        {summary && (
          <p>
            {formatCount(summary.captures, "capture")} · {formatPeriod(summary.first, summary.last)} ·{" "}
            {formatSize(summary.size)} in {formatCount(summary.files, "file")}
          </p>
        )}
      </Heading>
      <WhenLoaded state={state}>
        {({ days, hosts, mimes, statuses }) => (
          <div class="cards">
            <Card title="Captures over time" wide>
              {days.length > 0 ? (
                <Timeline days={days} urlFor={(date) => capturesUrl({ from: date, to: date })} />
              ) : (
                <p class="soft">There are none yet.</p>
              )}
            </Card>
            <Card title="Top hosts">
              <BarChart counts={hosts} urlFor={(host) => capturesUrl({ host })} />
            </Card>
            <Card title="Media types">
              <BarChart counts={mimes} urlFor={(mime) => capturesUrl({ mime })} />
            </Card>
            <Card title="Statuses">
              <BarChart counts={statuses} urlFor={(status) => capturesUrl({ status })} />
            </Card>
            <Card title="Pages" wide>
              <PageList collection={collection} limit={PAGES_IN_OVERVIEW} />
            </Card>
          </div>
        )}
      </WhenLoaded>
    </>
  );
}
