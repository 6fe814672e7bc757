// The calendar of a URL's captures.
import type { VNode } from "preact";
import type { HistoryItem } from "../../server/api/answers.js";
import { formatDay } from "../dates.js";
import { formatCount } from "./format.js";

const MONTH_NAME = new Intl.DateTimeFormat("en", { month: "long", timeZone: "UTC" });
/** Weeks start on Monday, so Sunday, which `getUTCDay` numbers 0, is in the last column. */
const SUNDAY_COLUMN = 7;

interface CalendarProps {
  readonly year: string;
  /** The captures of each day, by the first eight digits of their timestamps. */
  readonly capturesByDay: ReadonlyMap<string, HistoryItem[]>;
  /** Called with a day such as "2024-03-01". */
  readonly onSelect: (day: string) => void;
}

function twoDigits(value: number): string {
  return String(value).padStart(2, "0");
}

/** One month's grid. `monthIndex` is 0 for January. */
function Month({ year, monthIndex, capturesByDay, onSelect }: CalendarProps & { monthIndex: number }): VNode {
  const firstDay = new Date(Date.UTC(Number(year), monthIndex));
  // Day 0 of the next month is the last day of this one.
  const dayCount = new Date(Date.UTC(Number(year), monthIndex + 1, 0)).getUTCDate();
  const monthDigits = year + twoDigits(monthIndex + 1);
  const hasCaptures = [...capturesByDay.keys()].some((dayDigits) => dayDigits.startsWith(monthDigits));

  function renderDay(dayOfMonth: number): VNode {
    const dayDigits = monthDigits + twoDigits(dayOfMonth);
    const captures = capturesByDay.get(dayDigits);
    const style =
      dayOfMonth === 1 ? { gridColumn: String(firstDay.getUTCDay() || SUNDAY_COLUMN) } : undefined;
    if (!captures) {
      return (
        <span style={style} aria-hidden="true">
          {dayOfMonth}
        </span>
      );
    }
    const day = formatDay(dayDigits);
    const isChanged = captures.some(({ change }) => change === "changed");
    const label = `${day}: ${formatCount(captures.length, "capture")}${isChanged ? ", changed" : ""}`;
    return (
      <button
        style={style}
        class={isChanged ? "changed" : undefined}
        title={label}
        aria-label={label}
        onClick={() => onSelect(day)}
      >
        {dayOfMonth}
      </button>
    );
  }

  return (
    <div class={hasCaptures ? undefined : "idle"}>
      <h3>{MONTH_NAME.format(firstDay)}</h3>
      <div class="month">{Array.from({ length: dayCount }, (_, index) => renderDay(index + 1))}</div>
    </div>
  );
}

/** The twelve months of a year, with a button on each day that has captures. */
export function Calendar(props: CalendarProps): VNode {
  return (
    <div class="calendar">
      {Array.from({ length: 12 }, (_, monthIndex) => (
        <Month {...props} monthIndex={monthIndex} />
      ))}
    </div>
  );
}
