// The view that lists a collection's captures.
import type { VNode } from "preact";
import type { Answers, CaptureItem } from "../../server/api/answers.js";
import { formatTimestamp } from "../dates.js";
import { callApi, useLoad, WhenLoaded } from "./api.js";
import { EmptyState, ExportLinks, Heading, Pager, StatusBadge, TableHead } from "./components.js";
import { formatSize, formatType } from "./format.js";
import { FilterForm } from "./forms.js";
import type { ViewLocation } from "./router.js";
import { historyUrl, overviewUrl, type QueryParams, replayUrl, viewUrl } from "./urls.js";

const PAGE_SIZE = 50;
/** After this long, a page that has some captures is shown even though it is not full. */
const FILL_TIMEOUT_MS = 1500;

/** Loads one page of the list. That can take several calls, because each call examines only so many captures. */
async function loadPage(
  collection: string,
  params: QueryParams,
  signal: AbortSignal,
): Promise<Answers["captures"]> {
  const deadline = Date.now() + FILL_TIMEOUT_MS;
  const captures: CaptureItem[] = [];
  let next = params.after;
  do {
    const limit = String(PAGE_SIZE - captures.length);
    const answer = await callApi(collection, "captures", { ...params, after: next, limit }, signal);
    captures.push(...answer.captures);
    next = answer.next;
    if (captures.length > 0 && Date.now() >= deadline) break;
  } while (next && captures.length < PAGE_SIZE);
  return { captures, next };
}

function CaptureTable({ collection, captures }: { collection: string; captures: CaptureItem[] }): VNode {
  return (
    <table class="list">
      <TableHead labels={["URL", "Captured (UTC)", "Status", "Type", "Stored", "More"]} />
      <tbody>
        {captures.map((capture) => (
          <tr>
            <td class="main">
              <a href={replayUrl(collection, capture)}>{capture.url}</a>
            </td>
            <td>{formatTimestamp(capture.timestamp)}</td>
            <td>
              <StatusBadge status={capture.status} />
            </td>
            <td class="type">{formatType(capture)}</td>
            <td>{formatSize(capture.length)}</td>
            <td>
              <a href={historyUrl(collection, capture.url)}>History</a>{" "}
              <a href={viewUrl(collection, "record", { id: capture.id })}>Inspect</a>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Lists the captures that match a URL pattern and the filters. */
export function CapturesView(viewLocation: ViewLocation): VNode {
  const { collection, params } = viewLocation;
  const { after, ...selection } = params;
  const page = useLoad(location.href, (signal) => loadPage(collection, params, signal));
  const subject = params.url || params.host;
  return (
    <>
      <Heading title={subject ? `Captures of ${subject}` : "Captures"}>
        {page.value?.captures.length ? <ExportLinks collection={collection} params={selection} /> : null}
      </Heading>
      <FilterForm
        viewLocation={viewLocation}
        filters={["host", "mime", "status", "from", "to"]}
        fixedParams={{ url: params.url }}
      />
      <WhenLoaded state={page}>
        {({ captures, next }) =>
          captures.length === 0 ? (
            <EmptyState title={after ? "There are no more captures" : "No capture matches"}>
              <p>
                <a href={overviewUrl(collection)}>The overview</a> shows which hosts, dates and types the
                collection has.
              </p>
            </EmptyState>
          ) : (
            <>
              <CaptureTable collection={collection} captures={captures} />
              <Pager nextUrl={next && viewUrl(collection, "captures", { ...selection, after: next })} />
            </>
          )
        }
      </WhenLoaded>
    </>
  );
}
