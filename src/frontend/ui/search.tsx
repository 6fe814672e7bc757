import type { VNode } from "preact";
import type { SearchHit } from "../../store/text/results.js";
import type { Answers, CaptureLink } from "../../server/api/answers.js";
import { formatTimestamp } from "../dates.js";
import { ask, Loaded, useLoad } from "./api.js";
import { counted, day, Empty, Export, Filters, Heading, Incomplete, Marks, Pager, period } from "./parts.js";
import { go, historyUrl, type Place, replayUrl, viewUrl } from "./places.js";

const PAGE = 20;

export function SearchBox({ names, typed }: { names: readonly string[]; typed: string }): VNode {
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const { q, name = names[0]! } = Object.fromEntries(
      new FormData(event.target as HTMLFormElement),
    ) as Record<string, string>;
    if (q!.trim()) go(viewUrl(name, "search", { q: q!.trim() }));
  };
  return (
    <form class="search" role="search" onSubmit={submit}>
      <input
        type="search"
        name="q"
        defaultValue={typed}
        aria-label="Words or a URL"
        placeholder="Words, a URL, host/* or *.domain"
        maxLength={8000}
      />
      {names.length > 1 && (
        <select name="name" aria-label="Collection">
          {names.map((name) => (
            <option>{name}</option>
          ))}
        </select>
      )}
      <button class="primary">Search</button>
    </form>
  );
}

function Hit({ name, hit }: { name: string; hit: SearchHit<CaptureLink> }): VNode {
  const latest = hit.captures[0]!;
  return (
    <li>
      <span class="address">{latest.url}</span>
      <h2 dir="auto">
        <a href={replayUrl(name, latest)}>
          {hit.title.join("") ? <Marks parts={hit.title} /> : latest.url.replace(/^.*\/(?=.)/, "")}
        </a>
      </h2>
      <p dir="auto">
        <Marks parts={hit.snippet} />
      </p>
      <p class="actions soft">
        {day(latest.timestamp)} <a href={historyUrl(name, latest.url)}>History</a>
        <a href={viewUrl(name, "record", { id: latest.id })}>Inspect</a>
      </p>
      {hit.count > 1 && (
        <details>
          <summary>
            {hit.count.toLocaleString("en")} identical captures, {period(hit.first, hit.last)}
          </summary>
          <ul>
            {hit.captures.map((one) => (
              <li>
                <a href={replayUrl(name, one)}>{formatTimestamp(one.timestamp)}</a> {one.url}
              </li>
            ))}
            {hit.count > hit.captures.length && <li>and {hit.count - hit.captures.length} earlier ones</li>}
          </ul>
        </details>
      )}
    </li>
  );
}

export function SearchView(place: Place): VNode {
  const { name, params } = place;
  const { q = "", text, host, from, to } = params;
  const offset = Number(params.offset) || 0;
  const chosen = { q, host, from, to };
  const loading = useLoad(location.href, async (signal): Promise<Answers["search"] | undefined> => {
    const { kind, url } = text ? { kind: "text" } : await ask(name, "resolve", { q }, signal);
    if (kind === "text") return ask(name, "search", { ...chosen, offset: String(offset) }, signal);
    go(kind === "history" ? historyUrl(name, url!) : viewUrl(name, "captures", { url }), "replace");
    return undefined;
  });
  const at = (start: number): string =>
    viewUrl(name, "search", { ...params, offset: start > 0 ? String(start) : undefined });
  const total = loading.value?.total;
  return (
    <>
      <Heading title={`Search for ${q}`}>
        {total !== undefined && (
          <p role="status">
            {counted(total, "result")}
            {offset > 0 && `, from number ${offset + 1}`}
          </p>
        )}
        {total ? <Export name={name} params={chosen} /> : null}
      </Heading>
      <Filters place={place} fields={["host", "from", "to"]} kept={{ q, text }} />
      <Loaded from={loading}>
        {(found) => (
          <>
            <Incomplete name={name} coverage={found!.coverage} retry={loading.retry} />
            {found!.hits.length === 0 ? (
              <Empty title="No page has all of these words">
                <p>
                  Try fewer words or filters. <code>"high water"</code> finds a phrase, <code>harb*</code> the
                  start of a word, and <code>-ferry</code> leaves pages out.
                </p>
              </Empty>
            ) : (
              <ol class="hits">
                {found!.hits.map((hit) => (
                  <Hit name={name} hit={hit} />
                ))}
              </ol>
            )}
            <Pager
              previous={offset > 0 && at(offset - PAGE)}
              next={offset + PAGE < total! && at(offset + PAGE)}
            />
          </>
        )}
      </Loaded>
    </>
  );
}
