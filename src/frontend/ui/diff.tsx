import type { VNode } from "preact";
import type { Change } from "../../server/api/answers.js";
import { formatTimestamp } from "../dates.js";
import { Loaded, useApi } from "./api.js";
import { counted, Empty, Heading, Marks } from "./parts.js";
import { historyUrl, type Place, replayUrl, viewUrl } from "./places.js";

/** Lines that are shown on each side of a change. */
const CONTEXT = 3;

function Stretch({ kind, parts }: Change): VNode {
  if (kind !== "same") {
    const Tag = (kind === "added" ? "ins" : "del") as "ins";
    return (
      <Tag dir="auto">
        <Marks parts={parts} />
      </Tag>
    );
  }
  const lines = parts[0]!.split("\n");
  if (lines.length <= 3 * CONTEXT) return <p dir="auto">{parts[0]}</p>;
  return (
    <>
      <p dir="auto">{lines.slice(0, CONTEXT).join("\n")}</p>
      <details>
        <summary>{counted(lines.length - 2 * CONTEXT, "unchanged line")}</summary>
        <p dir="auto">{lines.slice(CONTEXT, -CONTEXT).join("\n")}</p>
      </details>
      <p dir="auto">{lines.slice(-CONTEXT).join("\n")}</p>
    </>
  );
}

export function DiffView({ name, params }: Place): VNode {
  const loading = useApi(name, "diff", params);
  const { a, b } = loading.value ?? {};
  return (
    <>
      <Heading title="What changed">
        {a && b && (
          <>
            <p>
              <a href={historyUrl(name, b.url)}>{b.url}</a>, from{" "}
              <a href={replayUrl(name, a)}>{formatTimestamp(a.timestamp)}</a> to{" "}
              <a href={replayUrl(name, b)}>{formatTimestamp(b.timestamp)}</a>
            </p>
            <p class="actions">
              <a
                class="button"
                href={viewUrl(name, "diff", { ...params, source: params.source ? undefined : "1" })}
              >
                Compare the {params.source ? "text" : "source"}
              </a>
            </p>
          </>
        )}
      </Heading>
      <Loaded from={loading}>
        {({ changes, isCoarse }) =>
          changes.every(({ kind }) => kind === "same") ? (
            <Empty title={`The ${params.source ? "source" : "text"} is the same in both`} />
          ) : (
            <>
              {isCoarse && (
                <p class="note">These differ in too many places to be lined up, so each is shown whole.</p>
              )}
              <div class={params.source ? "card diff source" : "card diff"}>{changes.map(Stretch)}</div>
            </>
          )
        }
      </Loaded>
    </>
  );
}
