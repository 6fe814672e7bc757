// The search box and the filter form.
import type { VNode } from "preact";
import { navigate, type ViewLocation } from "./router.js";
import { type QueryParams, viewUrl } from "./urls.js";

const MAX_QUERY_LENGTH = 8000;

const FILTERS = {
  host: { label: "Host", example: "example.org" },
  from: { label: "From", example: "2024-03" },
  to: { label: "To", example: "2024-12-31" },
  mime: { label: "Media type", example: "text/html" },
  status: { label: "Status", example: "404" },
};

function submittedValues(event: SubmitEvent): QueryParams {
  return Object.fromEntries(new FormData(event.target as HTMLFormElement)) as QueryParams;
}

interface SearchBoxProps {
  /** The collections that can be searched. If there are several, the user chooses one. */
  readonly collections: readonly string[];
  readonly initialQuery?: string | undefined;
}

/** The box in which the user types words to search for, or a URL. */
export function SearchBox({ collections, initialQuery = "" }: SearchBoxProps): VNode {
  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    const { q = "", collection = collections[0]! } = submittedValues(event);
    const query = q.trim();
    if (query) navigate(viewUrl(collection, "search", { q: query }));
  }
  return (
    <form class="search" role="search" onSubmit={onSubmit}>
      <input
        type="search"
        name="q"
        defaultValue={initialQuery}
        aria-label="Words or a URL"
        placeholder="Words, a URL, host/* or *.domain"
        maxLength={MAX_QUERY_LENGTH}
      />
      {collections.length > 1 && (
        <select name="collection" aria-label="Collection">
          {collections.map((name) => (
            <option>{name}</option>
          ))}
        </select>
      )}
      <button class="primary">Search</button>
    </form>
  );
}

interface FilterFormProps {
  readonly viewLocation: ViewLocation;
  /** The parameters that the form has a field for. */
  readonly filters: readonly (keyof typeof FILTERS)[];
  /** The parameters that stay when the filters are applied or cleared. */
  readonly fixedParams: QueryParams;
}

/** A form that narrows the current view by changing its parameters. */
export function FilterForm({ viewLocation, filters, fixedParams }: FilterFormProps): VNode {
  const { collection, view, params } = viewLocation;
  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    navigate(viewUrl(collection, view, { ...fixedParams, ...submittedValues(event) }));
  }
  return (
    <form class="filters" onSubmit={onSubmit} aria-label="Filters">
      {filters.map((name) => (
        <label>
          {FILTERS[name].label}
          <input
            name={name}
            defaultValue={params[name] ?? ""}
            placeholder={`e.g. ${FILTERS[name].example}`}
            autocomplete="off"
          />
        </label>
      ))}
      <button>Apply</button>
      {filters.some((name) => params[name]) && <a href={viewUrl(collection, view, fixedParams)}>Clear</a>}
    </form>
  );
}
