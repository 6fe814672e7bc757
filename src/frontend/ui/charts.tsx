// The bar chart and the timeline.
import type { VNode } from "preact";
import type { ValueCount } from "../../server/api/answers.js";
import { formatDay, formatTimestamp } from "../dates.js";
import { formatCount } from "./format.js";

/** This is enough for two months of days. */
const MAX_COLUMNS = 62;
/** A timeline with up to this many columns has room for the count and date of each. */
const MAX_FULLY_LABELLED_COLUMNS = 16;
/** How many dates a longer timeline, or one on a narrow screen, shows. */
const MAJOR_TICKS = 4;
/** The tallest column leaves room above it for its count, and the shortest stays visible. */
const MAX_HEIGHT_PERCENT = 85;
const MIN_HEIGHT_PERCENT = 3;

interface BarChartProps {
  /** Values with their counts, the largest count first. */
  readonly counts: readonly ValueCount[];
  readonly urlFor: (value: string) => string;
}

/** A horizontal bar for each value. Each bar is a link. */
export function BarChart({ counts, urlFor }: BarChartProps): VNode {
  const maxCount = Math.max(...counts.map(([, count]) => count));
  return (
    <ul class="bars">
      {counts.map(([value, count]) => (
        <li>
          <a href={urlFor(value)}>
            <span class="fill" style={{ width: `${(100 * count) / maxCount}%` }} />
            <span class="label">{value === "-" ? "none" : value}</span>{" "}
            <span>{count.toLocaleString("en")}</span>
          </a>
        </li>
      ))}
    </ul>
  );
}

/** Lists the days from one to another, as eight digits each. It stops early once there are too many. */
function daysBetween(firstDay: string, lastDay: string): string[] {
  const date = new Date(`${formatDay(firstDay)}T00:00Z`);
  const days: string[] = [];
  while (days.at(-1) !== lastDay && days.length <= MAX_COLUMNS) {
    days.push(date.toISOString().slice(0, "YYYY-MM-DD".length).replaceAll("-", ""));
    date.setUTCDate(date.getUTCDate() + 1);
  }
  return days;
}

/** Counts the months from January of the year 0 to a day's month. */
function monthNumber(day: string): number {
  const year = Number(day.slice(0, 4));
  const month = Number(day.slice(4, 6));
  return 12 * year + month - 1;
}

/** Lists the months from one day's to another's, as six digits each. */
function monthsBetween(firstDay: string, lastDay: string): string[] {
  const lastMonth = monthNumber(lastDay);
  const months: string[] = [];
  for (let month = monthNumber(firstDay); month <= lastMonth; month++) {
    const yearDigits = String(Math.floor(month / 12)).padStart(4, "0");
    const monthDigits = String((month % 12) + 1).padStart(2, "0");
    months.push(yearDigits + monthDigits);
  }
  return months;
}

/** Lists the days, months or years from one day to another, in the finest unit that gives few enough columns. */
function periodsBetween(firstDay: string, lastDay: string): string[] {
  const days = daysBetween(firstDay, lastDay);
  if (days.length <= MAX_COLUMNS) return days;
  const months = monthsBetween(firstDay, lastDay);
  if (months.length <= MAX_COLUMNS) return months;
  return [...new Set(months.map((month) => month.slice(0, 4)))];
}

interface TimelineProps {
  /** The number of captures on each day, in order of date. There must be at least one day. */
  readonly days: readonly ValueCount[];
  /** The timestamps at which the content changed. Their columns are marked. */
  readonly changes?: readonly string[];
  /** Makes each column a link. It gets the column's date, such as "2024-03". */
  readonly urlFor?: (date: string) => string;
  /** Without `urlFor`, each column is a button that calls this. */
  readonly onSelect?: (date: string) => void;
}

/** A column chart of captures over time. */
export function Timeline({ days, changes = [], urlFor, onSelect }: TimelineProps): VNode {
  const [firstDay] = days[0]!;
  const [lastDay] = days.at(-1)!;
  const allPeriods = periodsBetween(firstDay, lastDay);
  const periodOf = (timestamp: string): string => timestamp.slice(0, allPeriods[0]!.length);
  const counts = new Map<string, number>();
  for (const [day, count] of days) counts.set(periodOf(day), (counts.get(periodOf(day)) ?? 0) + count);
  // If even the years are too many, leave out the empty ones. One capture with a wrong date could add centuries.
  const periods = allPeriods.length > MAX_COLUMNS ? [...counts.keys()] : allPeriods;
  const maxCount = Math.max(...counts.values());
  const changedPeriods = new Set(changes.map(periodOf));
  const majorTickInterval = Math.ceil(periods.length / MAJOR_TICKS);
  const ColumnTag = (urlFor ? "a" : "button") as "a";

  function renderColumn(period: string): VNode | null {
    const count = counts.get(period);
    if (!count) return null;
    const date = formatTimestamp(period);
    const isChanged = changedPeriods.has(period);
    const label = `${date}: ${formatCount(count, "capture")}${isChanged ? ", changed" : ""}`;
    const heightPercent = Math.max(MIN_HEIGHT_PERCENT, (MAX_HEIGHT_PERCENT * count) / maxCount);
    return (
      <ColumnTag
        href={urlFor?.(date)}
        onClick={() => onSelect?.(date)}
        title={label}
        aria-label={label}
        class={isChanged ? "changed" : undefined}
      >
        <span class="count">{count.toLocaleString("en")}</span>
        <span class="fill" style={{ height: `${heightPercent}%` }} />
      </ColumnTag>
    );
  }

  return (
    <ol class={periods.length <= MAX_FULLY_LABELLED_COLUMNS ? "timeline few" : "timeline"}>
      {periods.map((period, index) => (
        <li>
          {renderColumn(period)}
          <span class={index % majorTickInterval === 0 ? "tick" : "tick minor"}>
            {formatTimestamp(period)}
          </span>
        </li>
      ))}
    </ol>
  );
}
