// The view that compares two captures.
import type { VNode } from "preact";
import type { DiffRun } from "../../server/api/answers.js";
import { formatTimestamp } from "../dates.js";
import { useApi, WhenLoaded } from "./api.js";
import { ButtonLink, EmptyState, Heading, HighlightedText } from "./components.js";
import { formatCount } from "./format.js";
import type { ViewLocation } from "./router.js";
import { historyUrl, replayUrl, viewUrl } from "./urls.js";

/** How many unchanged lines are shown on each side of a change. */
const CONTEXT_LINES = 3;
/** A run of unchanged lines that is longer than this has its middle folded away. */
const MAX_UNFOLDED_LINES = 9;

function UnchangedLines({ text }: { text: string }): VNode {
  const lines = text.split("\n");
  if (lines.length <= MAX_UNFOLDED_LINES) return <p dir="auto">{text}</p>;
  const folded = lines.slice(CONTEXT_LINES, -CONTEXT_LINES);
  return (
    <>
      <p dir="auto">{lines.slice(0, CONTEXT_LINES).join("\n")}</p>
      <details>
        <summary>{formatCount(folded.length, "unchanged line")}</summary>
        <p dir="auto">{folded.join("\n")}</p>
      </details>
      <p dir="auto">{lines.slice(-CONTEXT_LINES).join("\n")}</p>
    </>
  );
}

function renderChange({ kind, parts }: DiffRun): VNode {
  if (kind === "same") return <UnchangedLines text={parts[0]!} />;
  const text = <HighlightedText parts={parts} />;
  return kind === "added" ? <ins dir="auto">{text}</ins> : <del dir="auto">{text}</del>;
}

/** Shows the difference between the captures `a` and `b`, in their text or, with `source`, in their source. */
export function DiffView({ collection, params }: ViewLocation): VNode {
  const diff = useApi(collection, "diff", params);
  const { a: from, b: to } = diff.value ?? {};
  const comparesSource = Boolean(params.source);
  const otherModeUrl = viewUrl(collection, "diff", { ...params, source: comparesSource ? undefined : "1" });
  return (
    <>
      <Heading title="What changed">
        {from && to && (
          <>
            <p>
              <a href={historyUrl(collection, to.url)}>{to.url}</a>, from{" "}
              <a href={replayUrl(collection, from)}>{formatTimestamp(from.timestamp)}</a> to{" "}
              <a href={replayUrl(collection, to)}>{formatTimestamp(to.timestamp)}</a>
            </p>
            <p class="actions">
              <ButtonLink href={otherModeUrl}>Compare the {comparesSource ? "text" : "source"}</ButtonLink>
            </p>
          </>
        )}
      </Heading>
      <WhenLoaded state={diff}>
        {({ changes, isCoarse }) =>
          changes.every(({ kind }) => kind === "same") ? (
            <EmptyState title={`The ${comparesSource ? "source" : "text"} is the same in both`} />
          ) : (
            <>
              {isCoarse && (
                <p class="note">These differ in too many places to be lined up, so each is shown whole.</p>
              )}
              <div class={comparesSource ? "card diff source" : "card diff"}>{changes.map(renderChange)}</div>
            </>
          )
        }
      </WhenLoaded>
    </>
  );
}
