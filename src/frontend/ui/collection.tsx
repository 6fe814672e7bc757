import type { VNode } from "preact";
import { Loaded, useApi } from "./api.js";
import { Bars, Timeline } from "./charts.js";
import { Card, counted, day, Heading, Incomplete, Pager, period, size } from "./parts.js";
import { historyUrl, type Params, type Place, replayUrl, viewUrl } from "./places.js";

function PageList({
  name,
  after,
  limit,
}: {
  name: string;
  after?: string | undefined;
  limit: string;
}): VNode {
  const loading = useApi(name, "pages", { after, limit });
  return (
    <Loaded from={loading}>
      {({ pages, next, coverage }) => (
        <>
          <Incomplete name={name} coverage={coverage} retry={loading.retry} />
          {pages.length === 0 && (
            <p class="soft">
              No page with a title is indexed.{" "}
              <a href={viewUrl(name, "captures", { mime: "text/html" })}>List the captures of HTML</a>.
            </p>
          )}
          <ul class="tiles pages">
            {pages.map((page) => (
              <li>
                <a class="title" href={replayUrl(name, page)} dir="auto">
                  {page.title}
                </a>
                <span class="address" title={page.url}>
                  {page.url}
                </span>
                <a class="soft" href={historyUrl(name, page.url)}>
                  {page.count > 1 ? `${counted(page.count, "capture")}, the latest ` : "Captured "}
                  {day(page.timestamp)}
                </a>
              </li>
            ))}
          </ul>
          <Pager next={next && viewUrl(name, "pages", { after: next })} />
        </>
      )}
    </Loaded>
  );
}

export function PagesView({ name, params }: Place): VNode {
  return (
    <>
      <Heading title="Pages">
        <p>Every page that has a title. Those nearest to their site's home page come first.</p>
      </Heading>
      <div class="card">
        <PageList name={name} after={params.after} limit="60" />
      </div>
    </>
  );
}

export function CollectionView({ name }: Place): VNode {
  const loading = useApi(name, "summary");
  const { value } = loading;
  const list = (params: Params): string => viewUrl(name, "captures", params);
  return (
    <>
      <Heading title={name}>
        {value && (
          <p>
            {counted(value.captures, "capture")} · {period(value.first, value.last)} · {size(value.size)} in{" "}
            {counted(value.files, "file")}
          </p>
        )}
      </Heading>
      <Loaded from={loading}>
        {({ days, hosts, mimes, statuses }) => (
          <div class="cards">
            <Card title="Captures over time" wide>
              {days.length > 0 ? (
                <Timeline days={days} linkOf={(date) => list({ from: date, to: date })} />
              ) : (
                <p class="soft">There are none yet.</p>
              )}
            </Card>
            <Card title="Top hosts">
              <Bars counts={hosts} linkOf={(host) => list({ host })} />
            </Card>
            <Card title="Media types">
              <Bars counts={mimes} linkOf={(mime) => list({ mime })} />
            </Card>
            <Card title="Statuses">
              <Bars counts={statuses} linkOf={(status) => list({ status })} />
            </Card>
            <Card title="Pages" wide>
              <PageList name={name} limit="12" />
            </Card>
          </div>
        )}
      </Loaded>
    </>
  );
}
