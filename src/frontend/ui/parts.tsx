// What several views have.
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Coverage } from "../../server/api/answers.js";
import { formatTimestamp } from "../dates.js";
import { apiUrl, go, type Params, type Place, viewUrl } from "./places.js";

export const day = (timestamp: string): string => formatTimestamp(timestamp, 8);

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function size(bytes: number): string {
  const step = Math.min(5, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return step === 0 ? `${bytes} B` : `${Number((bytes / 1000 ** step).toPrecision(3))} ${"kMGTP"[step - 1]}B`;
}

export function period(first: string | undefined, last: string | undefined): string {
  return !first || !last
    ? "No dates"
    : day(first) === day(last)
      ? day(first)
      : `${day(first)} to ${day(last)}`;
}

export function Heading({
  title,
  isUrl,
  children,
}: {
  title: string;
  isUrl?: boolean;
  children?: ComponentChildren;
}): VNode {
  useEffect(() => void (document.title = `${title} · warcsmith`), [title]);
  return (
    <div class="heading">
      <h1 class={isUrl ? "url" : undefined}>{title}</h1>
      {children}
    </div>
  );
}

export function Card({
  title,
  wide,
  children,
}: {
  title: string;
  wide?: boolean;
  children: ComponentChildren;
}): VNode {
  return (
    <section class={wide ? "card wide" : "card"} aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="state">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Marks({ parts }: { parts: readonly string[] }): VNode {
  return <>{parts.map((part, i) => (i % 2 ? <mark>{part}</mark> : part))}</>;
}

export function Status({ status }: { status: number | undefined }): VNode {
  return (
    <span class={`badge ${(status ?? 0) >= 400 ? "bad" : (status ?? 0) >= 300 ? "" : "good"}`}>
      {status ?? "-"}
    </span>
  );
}

export function Export({ name, params }: { name: string; params: Params }): VNode {
  return (
    <p class="actions">
      {["warc", "wacz"].map((format) => (
        <a class="button" download="" href={apiUrl(name, "export", { ...params, format })}>
          Export {format.toUpperCase()}
        </a>
      ))}
    </p>
  );
}

const FIELDS: Record<string, [label: string, example: string]> = {
  host: ["Host", "example.org"],
  from: ["From", "2024-03"],
  to: ["To", "2024-12-31"],
  mime: ["Media type", "text/html"],
  status: ["Status", "404"],
};

/** A form for some of the view's parameters. `kept` are others that stay as they are. */
export function Filters({ place, fields, kept }: { place: Place; fields: string[]; kept: Params }): VNode {
  const { name, view, params } = place;
  const apply = (event: SubmitEvent): void => {
    event.preventDefault();
    go(
      viewUrl(name, view, {
        ...kept,
        ...(Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Params),
      }),
    );
  };
  return (
    <form class="filters" onSubmit={apply} aria-label="Filters">
      {fields.map((field) => (
        <label>
          {FIELDS[field]![0]}
          <input
            name={field}
            defaultValue={params[field] ?? ""}
            placeholder={`e.g. ${FIELDS[field]![1]}`}
            autocomplete="off"
          />
        </label>
      ))}
      <button>Apply</button>
      {fields.some((field) => params[field]) && <a href={viewUrl(name, view, kept)}>Clear</a>}
    </form>
  );
}

/** Says that the text index lacks files, and asks again while it does, since it may be being built. */
export function Incomplete({
  name,
  coverage,
  retry,
}: {
  name: string;
  coverage: Coverage;
  retry: () => void;
}): VNode | null {
  const isLacking = coverage.indexed < coverage.files;
  useEffect(() => {
    const timer = isLacking ? setInterval(retry, 2500) : undefined;
    return () => clearInterval(timer);
  }, [isLacking]);
  return isLacking ? (
    <p class="note" role="status">
      The text of {coverage.indexed} of {counted(coverage.files, "file")} is indexed so far. If nothing is at
      work on that, run <code>warcsmith reindex --text-only {name}</code>.
    </p>
  ) : null;
}

export function Pager({
  previous,
  next,
}: {
  previous?: string | false | undefined;
  next?: string | false | undefined;
}): VNode | null {
  return previous || next ? (
    <nav class="actions pager" aria-label="Pages of the list">
      {previous && (
        <a class="button" href={previous}>
          ‹ Back
        </a>
      )}
      {next && (
        <a class="button" href={next}>
          More ›
        </a>
      )}
    </nav>
  ) : null;
}
