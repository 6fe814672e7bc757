// The view of a text search's results.
import type { VNode } from "preact";
import type { Answers } from "../../server/api/answers.js";
import { formatDay, formatPeriod, formatTimestamp } from "../dates.js";
import { callApi, useLoad, WhenLoaded } from "./api.js";
import { CoverageNote, EmptyState, ExportLinks, Heading, HighlightedText, Pager } from "./components.js";
import { formatCount } from "./format.js";
import { FilterForm } from "./forms.js";
import { redirect, type ViewLocation } from "./router.js";
import { historyUrl, replayUrl, viewUrl } from "./urls.js";

/** The number of results that the API returns by default. */
const PAGE_SIZE = 20;

interface HitProps {
  readonly collection: string;
  readonly hit: Answers["search"]["hits"][number];
}

function IdenticalCaptures({ collection, hit }: HitProps): VNode {
  const unlisted = hit.count - hit.captures.length;
  return (
    <details>
      <summary>
        {hit.count.toLocaleString("en")} identical captures, {formatPeriod(hit.first, hit.last)}
      </summary>
      <ul>
        {hit.captures.map((capture) => (
          <li>
            <a href={replayUrl(collection, capture)}>{formatTimestamp(capture.timestamp)}</a> {capture.url}
          </li>
        ))}
        {unlisted > 0 && <li>and {unlisted} earlier ones</li>}
      </ul>
    </details>
  );
}

function HitItem({ collection, hit }: HitProps): VNode {
  const latest = hit.captures[0]!;
  const hasTitle = hit.title.join("") !== "";
  const lastPathSegment = latest.url.replace(/^.*\/(?=.)/, "");
  return (
    <li>
      <span class="address">{latest.url}</span>
      <h2 dir="auto">
        <a href={replayUrl(collection, latest)}>
          {hasTitle ? <HighlightedText parts={hit.title} /> : lastPathSegment}
        </a>
      </h2>
      <p dir="auto">
        <HighlightedText parts={hit.snippet} />
      </p>
      <p class="actions soft">
        {formatDay(latest.timestamp)} <a href={historyUrl(collection, latest.url)}>History</a>
        <a href={viewUrl(collection, "record", { id: latest.id })}>Inspect</a>
      </p>
      {hit.count > 1 && <IdenticalCaptures collection={collection} hit={hit} />}
    </li>
  );
}

function NoHits(): VNode {
  return (
    <EmptyState title="No page has all of these words">
      <p>
        Try fewer words or filters. <code>"high water"</code> finds a phrase, <code>harb*</code> the start of
        a word, and <code>-ferry</code> leaves pages out.
      </p>
    </EmptyState>
  );
}

/** Searches for `q`. If that is a URL, it redirects to the URL's captures instead, unless `text` is set. */
export function SearchView(viewLocation: ViewLocation): VNode {
  const { collection, params } = viewLocation;
  const { q = "", text, host, from, to } = params;
  const selection = { q, host, from, to };
  const offset = Number(params.offset) || 0;

  async function searchOrRedirect(signal: AbortSignal): Promise<Answers["search"] | undefined> {
    const { kind, url } = text ? { kind: "text" } : await callApi(collection, "resolve", { q }, signal);
    if (kind === "text")
      return callApi(collection, "search", { ...selection, offset: String(offset) }, signal);
    redirect(kind === "history" ? historyUrl(collection, url!) : viewUrl(collection, "captures", { url }));
    return undefined;
  }

  function pageUrl(pageOffset: number): string {
    return viewUrl(collection, "search", {
      ...params,
      offset: pageOffset > 0 ? String(pageOffset) : undefined,
    });
  }

  const state = useLoad(location.href, searchOrRedirect);
  const results = state.value;
  return (
    <>
      <Heading title={`Search for ${q}`}>
        {results && (
          <p role="status">
            {formatCount(results.total, "result")}
            {offset > 0 && `, from number ${offset + 1}`}
          </p>
        )}
        {results && results.total > 0 && <ExportLinks collection={collection} params={selection} />}
      </Heading>
      <FilterForm viewLocation={viewLocation} filters={["host", "from", "to"]} fixedParams={{ q, text }} />
      <WhenLoaded state={state}>
        {({ hits, total, coverage }) => (
          <>
            <CoverageNote collection={collection} coverage={coverage} reload={state.retry} />
            {hits.length === 0 ? (
              <NoHits />
            ) : (
              <ol class="hits">
                {hits.map((hit) => (
                  <HitItem collection={collection} hit={hit} />
                ))}
              </ol>
            )}
            <Pager
              previousUrl={offset > 0 ? pageUrl(offset - PAGE_SIZE) : undefined}
              nextUrl={offset + PAGE_SIZE < total ? pageUrl(offset + PAGE_SIZE) : undefined}
            />
          </>
        )}
      </WhenLoaded>
    </>
  );
}
