import type { VNode } from "preact";
import type { Count } from "../../server/api/answers.js";
import { formatTimestamp } from "../dates.js";
import { counted } from "./parts.js";

export function Bars({
  counts,
  linkOf,
}: {
  counts: readonly Count[];
  linkOf: (value: string) => string;
}): VNode {
  return (
    <ul class="bars">
      {counts.map(([value, count]) => (
        <li>
          <a href={linkOf(value)}>
            <span class="fill" style={{ width: `${(100 * count) / counts[0]![1]}%` }} />
            <span class="label">{value === "-" ? "none" : value}</span>{" "}
            <span>{count.toLocaleString("en")}</span>
          </a>
        </li>
      ))}
    </ul>
  );
}

const MAX_COLUMNS = 62;

/** Every day, month or year from one day to another: the finest that give few enough columns. */
function stepsBetween(first: string, last: string): string[] {
  const date = new Date(`${formatTimestamp(first, 8)}T00:00Z`);
  const days: string[] = [];
  for (; days.at(-1) !== last && days.length <= MAX_COLUMNS; date.setUTCDate(date.getUTCDate() + 1))
    days.push(date.toISOString().replace(/\D/g, "").slice(0, 8));
  if (days.length <= MAX_COLUMNS) return days;
  const [start, end] = [first, last].map(
    (one) => 12 * Number(one.slice(0, 4)) + Number(one.slice(4, 6)) - 1,
  ) as [number, number];
  const year = (month: number): string => String(Math.floor(month / 12)).padStart(4, "0");
  const months = Array.from({ length: end - start + 1 }, (_, i) => start + i);
  return months.length <= MAX_COLUMNS
    ? months.map((month) => year(month) + String((month % 12) + 1).padStart(2, "0"))
    : [...new Set(months.map(year))];
}

/** Captures over time, from the counts of days in order. `marked` days are those on which something changed. */
export function Timeline(props: {
  days: readonly Count[];
  marked?: readonly string[];
  linkOf?: (date: string) => string;
  pick?: (date: string) => void;
}): VNode {
  const { days, marked = [], linkOf, pick } = props;
  const all = stepsBetween(days[0]![0], days.at(-1)![0]);
  const counts = new Map<string, number>();
  const stepOf = (day: string): string => day.slice(0, all[0]!.length);
  for (const [day, count] of days) counts.set(stepOf(day), (counts.get(stepOf(day)) ?? 0) + count);
  // One wrong clock would otherwise add centuries of empty columns.
  const steps = all.length > MAX_COLUMNS ? [...counts.keys()] : all;
  const most = Math.max(...counts.values());
  const changed = new Set(marked.map(stepOf));
  const every = Math.ceil(steps.length / 4);
  const Column = (linkOf ? "a" : "button") as "a";
  return (
    <ol class={steps.length <= 16 ? "timeline few" : "timeline"}>
      {steps.map((step, i) => {
        const date = formatTimestamp(step);
        const count = counts.get(step);
        const label = `${date}: ${counted(count ?? 0, "capture")}${changed.has(step) ? ", changed" : ""}`;
        return (
          <li>
            {count && (
              <Column
                href={linkOf?.(date)}
                onClick={() => pick?.(date)}
                title={label}
                aria-label={label}
                class={changed.has(step) ? "changed" : undefined}
              >
                <span class="count">{count.toLocaleString("en")}</span>
                <span class="fill" style={{ height: `${Math.max(3, (85 * count) / most)}%` }} />
              </Column>
            )}
            <span class={i % every === 0 ? "tick" : "tick minor"}>{date}</span>
          </li>
        );
      })}
    </ol>
  );
}
