// The small components that several views share.
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Coverage } from "../../server/api/answers.js";
import { formatCount } from "./format.js";
import { apiUrl, type QueryParams } from "./urls.js";

const INDEX_POLL_MS = 2500;

interface TitledProps {
  readonly title: string;
  readonly children?: ComponentChildren;
}

/** A view's main heading, which is also the window's title. */
export function Heading({ title, isUrl, children }: TitledProps & { isUrl?: boolean }): VNode {
  useEffect(() => {
    document.title = `${title} · warcsmith`;
  }, [title]);
  return (
    <div class="heading">
      <h1 class={isUrl ? "url" : undefined}>{title}</h1>
      {children}
    </div>
  );
}

/** A titled section in a grid of cards. A wide one takes a whole row. */
export function Card({ title, wide, children }: TitledProps & { wide?: boolean }): VNode {
  return (
    <section class={wide ? "card wide" : "card"} aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

/** What a view shows when it has nothing to list. */
export function EmptyState({ title, children }: TitledProps): VNode {
  return (
    <div class="state">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** A link that looks like a button. */
export function ButtonLink({ href, children }: { href: string; children: ComponentChildren }): VNode {
  return (
    <a class="button" href={href}>
      {children}
    </a>
  );
}

/** The row of a table's column headings. */
export function TableHead({ labels }: { labels: readonly string[] }): VNode {
  return (
    <thead>
      <tr>
        {labels.map((label) => (
          <th>{label}</th>
        ))}
      </tr>
    </thead>
  );
}

/** Text whose parts are alternately plain and highlighted, starting with a plain one. */
export function HighlightedText({ parts }: { parts: readonly string[] }): VNode {
  return <>{parts.map((part, index) => (index % 2 === 1 ? <mark>{part}</mark> : part))}</>;
}

function statusClass(status = 0): string {
  if (status >= 400) return "bad";
  return status >= 300 ? "" : "good";
}

/** An HTTP status, coloured by whether it is a success, a redirect or an error. */
export function StatusBadge({ status }: { status: number | undefined }): VNode {
  return <span class={`badge ${statusClass(status)}`}>{status ?? "-"}</span>;
}

/** Links that download the captures that `params` select. */
export function ExportLinks({ collection, params }: { collection: string; params: QueryParams }): VNode {
  return (
    <p class="actions">
      {["warc", "wacz"].map((format) => (
        <a class="button" download="" href={apiUrl(collection, "export", { ...params, format })}>
          Export {format.toUpperCase()}
        </a>
      ))}
    </p>
  );
}

interface CoverageNoteProps {
  readonly collection: string;
  readonly coverage: Coverage;
  readonly reload: () => void;
}

/** Warns if the text index lacks some files, and keeps reloading while it does, because indexing may be under way. */
export function CoverageNote({ collection, coverage, reload }: CoverageNoteProps): VNode | null {
  const isIncomplete = coverage.indexed < coverage.files;
  useEffect(() => {
    const timer = isIncomplete ? setInterval(reload, INDEX_POLL_MS) : undefined;
    return () => clearInterval(timer);
  }, [isIncomplete]);
  if (!isIncomplete) return null;
  return (
    <p class="note" role="status">
      The text of {coverage.indexed} of {formatCount(coverage.files, "file")} is indexed so far. If indexing
      is not under way, run <code>warcsmith reindex --text-only {collection}</code>.
    </p>
  );
}

interface PagerProps {
  readonly previousUrl?: string | undefined;
  readonly nextUrl?: string | undefined;
}

/** Links to the previous and next pages of a list, where those exist. */
export function Pager({ previousUrl, nextUrl }: PagerProps): VNode | null {
  if (!previousUrl && !nextUrl) return null;
  return (
    <nav class="actions pager" aria-label="Pages of the list">
      {previousUrl && <ButtonLink href={previousUrl}>‹ Back</ButtonLink>}
      {nextUrl && <ButtonLink href={nextUrl}>More ›</ButtonLink>}
    </nav>
  );
}
