import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { CapturesView } from "./captures.js";
import { CollectionView, PagesView } from "./collection.js";
import { DiffView } from "./diff.js";
import { GraphView } from "./graph.js";
import { HistoryView } from "./history.js";
import { HomeView } from "./home.js";
import { Heading } from "./parts.js";
import { type Place, usePlace, viewUrl } from "./places.js";
import { RecordView } from "./record.js";
import { SearchBox, SearchView } from "./search.js";

const VIEWS = new Map<string, (place: Place) => VNode>(
  Object.entries({
    home: HomeView,
    collection: CollectionView,
    pages: PagesView,
    search: SearchView,
    captures: CapturesView,
    history: HistoryView,
    diff: DiffView,
    record: RecordView,
    graph: GraphView,
  }),
);
const TABS = { collection: "Overview", pages: "Pages", captures: "Captures", graph: "Link graph" };

function NoView(): VNode {
  return <Heading title="There is no such view" />;
}

export function App(): VNode {
  const place = usePlace();
  const { name, view, params } = place;
  const View = VIEWS.get(view) ?? NoView;
  const main = useRef<HTMLElement>(null);
  const first = useRef(place);
  // A screen reader and the keyboard start again from the new view.
  useEffect(() => {
    if (place !== first.current) main.current!.focus({ preventScroll: true });
  }, [place]);
  return (
    <>
      <header>
        <div class="bar">
          <nav class="crumbs" aria-label="Breadcrumbs">
            <a href="/" class="brand">
              <img src="/_/assets/icon.svg" alt="" width="26" height="26" />
              warcsmith
            </a>
            {name && <a href={`/${name}/`}>{name}</a>}
          </nav>
          {name && (
            <SearchBox names={[name]} typed={params.q ?? params.url ?? ""} key={JSON.stringify(place)} />
          )}
        </div>
        {name && (
          <nav class="bar tabs" aria-label="Collection">
            {Object.entries(TABS).map(([tab, label]) => (
              <a
                href={tab === "collection" ? `/${name}/` : viewUrl(name, tab)}
                aria-current={tab === view ? "page" : undefined}
              >
                {label}
              </a>
            ))}
          </nav>
        )}
      </header>
      <main ref={main} tabIndex={-1}>
        <View {...place} key={JSON.stringify(place)} />
      </main>
    </>
  );
}
