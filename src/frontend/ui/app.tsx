// The root component: the header, and the view that the browser's address names.
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { CapturesView } from "./captures.js";
import { CollectionPage, PagesView } from "./collection.js";
import { Heading } from "./components.js";
import { DiffView } from "./diff.js";
import { SearchBox } from "./forms.js";
import { GraphView } from "./graph.js";
import { HistoryView } from "./history.js";
import { HomeView } from "./home.js";
import { RecordView } from "./record.js";
import { useViewLocation, type ViewLocation } from "./router.js";
import { SearchView } from "./search.js";
import { overviewUrl, viewUrl } from "./urls.js";

const VIEWS = new Map<string, (viewLocation: ViewLocation) => VNode>([
  ["home", HomeView],
  ["collection", CollectionPage],
  ["pages", PagesView],
  ["search", SearchView],
  ["captures", CapturesView],
  ["history", HistoryView],
  ["diff", DiffView],
  ["record", RecordView],
  ["graph", GraphView],
]);
/** The label of each view that has a tab. */
const TABS = { collection: "Overview", pages: "Pages", captures: "Captures", graph: "Link graph" };

function UnknownView(): VNode {
  return <Heading title="There is no such view" />;
}

function Tabs({ collection, view }: ViewLocation): VNode {
  return (
    <nav class="bar tabs" aria-label="Collection">
      {Object.entries(TABS).map(([tab, label]) => (
        <a
          href={tab === "collection" ? overviewUrl(collection) : viewUrl(collection, tab)}
          aria-current={tab === view ? "page" : undefined}
        >
          {label}
        </a>
      ))}
    </nav>
  );
}

/** The whole web UI. */
export function App(): VNode {
  const viewLocation = useViewLocation();
  const { collection, view, params } = viewLocation;
  const View = VIEWS.get(view) ?? UnknownView;
  // A new key resets the state of the view and of the search box whenever the address changes.
  const key = JSON.stringify(viewLocation);
  const main = useRef<HTMLElement>(null);
  const initialLocation = useRef(viewLocation);
  // After a navigation, move the focus so that screen readers and the keyboard start from the new view.
  useEffect(() => {
    if (viewLocation !== initialLocation.current) main.current!.focus({ preventScroll: true });
  }, [viewLocation]);
  return (
    <>
      <header>
        <div class="bar">
          <nav class="crumbs" aria-label="Breadcrumbs">
            <a href="/" class="brand">
              <img src="/_/assets/icon.svg" alt="" width="26" height="26" />
              warcsmith
            </a>
            {collection && <a href={overviewUrl(collection)}>{collection}</a>}
          </nav>
          {collection && (
            <SearchBox collections={[collection]} initialQuery={params.q ?? params.url} key={key} />
          )}
        </div>
        {collection && <Tabs {...viewLocation} />}
      </header>
      <main ref={main} tabIndex={-1}>
        <View {...viewLocation} key={key} />
      </main>
    </>
  );
}
