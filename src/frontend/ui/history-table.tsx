import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { HistoryItem } from "../../server/api/answers.js";
import { formatDay, formatTimestamp } from "../dates.js";
import { StatusBadge, TableHead } from "./components.js";
import { formatType } from "./format.js";
import { navigate } from "./router.js";
import { replayUrl, viewUrl } from "./urls.js";

const INITIAL_ROWS = 100;
const ROWS_PER_CLICK = 500;
const COLUMNS = ["Captured (UTC)", "Content", "Status", "Type", "More"];
const CHANGE_LABELS = { first: "First", changed: "Changed", same: "Same" };

interface ComparedCaptures {
  readonly from: HistoryItem;
  readonly to: HistoryItem;
}

/** Chooses the two sides of the latest change or, if nothing changed, the first and last captures. */
function defaultComparison(captures: HistoryItem[]): ComparedCaptures {
  const latestChange = captures.findLast(({ change }) => change === "changed");
  return {
    from: captures.find(({ id }) => id === latestChange?.previous) ?? captures[0]!,
    to: latestChange ?? captures.at(-1)!,
  };
}

interface HistoryTableProps {
  readonly collection: string;
  /** All captures of the URL, oldest first. */
  readonly captures: HistoryItem[];
  /** Only captures in this year, month or day are listed. An empty string lists all. */
  readonly date: string;
}

/** Lists a URL's captures, newest first, and lets the user choose two to compare. */
export function HistoryTable({ collection, captures, date }: HistoryTableProps): VNode {
  const [compared, setCompared] = useState(() => defaultComparison(captures));
  const [rowLimit, setRowLimit] = useState(INITIAL_ROWS);
  const listed = captures.filter(({ timestamp }) => formatDay(timestamp).startsWith(date)).reverse();
  const canCompare = captures.length > 1;
  const latestUrl = captures.at(-1)!.url;

  function renderRadioCell(side: keyof ComparedCaptures, capture: HistoryItem): VNode {
    return (
      <td>
        <input
          type="radio"
          name={side}
          aria-label={`Compare ${side} ${formatTimestamp(capture.timestamp)}`}
          checked={compared[side] === capture}
          onChange={() => setCompared({ ...compared, [side]: capture })}
        />
      </td>
    );
  }

  function renderRow(capture: HistoryItem): VNode {
    return (
      <tr>
        {canCompare && renderRadioCell("from", capture)}
        {canCompare && renderRadioCell("to", capture)}
        <td class="main">
          <a href={replayUrl(collection, capture)}>{formatTimestamp(capture.timestamp)}</a>
          {capture.url !== latestUrl && <span class="address">{capture.url}</span>}
        </td>
        <td>
          <span class={`badge ${capture.change}`}>{CHANGE_LABELS[capture.change]}</span>
        </td>
        <td>
          <StatusBadge status={capture.status} />
        </td>
        <td class="type">{formatType(capture)}</td>
        <td>
          <a href={viewUrl(collection, "record", { id: capture.id })}>Inspect</a>{" "}
          {capture.change === "changed" && (
            <a href={viewUrl(collection, "diff", { a: capture.previous, b: capture.id })}>What changed</a>
          )}
        </td>
      </tr>
    );
  }

  const { from, to } = compared;
  return (
    <>
      <table class="list">
        <TableHead labels={canCompare ? ["From", "To", ...COLUMNS] : COLUMNS} />
        <tbody>{listed.slice(0, rowLimit).map(renderRow)}</tbody>
      </table>
      <p class="actions pager">
        {canCompare && (
          <button
            class="primary"
            disabled={from === to}
            onClick={() => navigate(viewUrl(collection, "diff", { a: from.id, b: to.id }))}
          >
            Compare {formatDay(from.timestamp)} with {formatDay(to.timestamp)}
          </button>
        )}
        {listed.length > rowLimit && (
          <button onClick={() => setRowLimit(rowLimit + ROWS_PER_CLICK)}>Show more</button>
        )}
      </p>
    </>
  );
}
