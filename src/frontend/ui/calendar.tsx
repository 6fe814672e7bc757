import type { VNode } from "preact";
import type { HistoryItem } from "../../server/api/answers.js";
import { counted, day } from "./parts.js";

const MONTH = new Intl.DateTimeFormat("en", { month: "long", timeZone: "UTC" });

/** The twelve months of a year, in weeks that start on Monday. */
export function Calendar(props: {
  year: string;
  byDay: ReadonlyMap<string, HistoryItem[]>;
  onPick: (date: string) => void;
}): VNode {
  const { year, byDay, onPick } = props;
  const month = (index: number): VNode => {
    const first = new Date(Date.UTC(Number(year), index));
    const length = new Date(Date.UTC(Number(year), index + 1, 0)).getUTCDate();
    const cell = (date: number): VNode => {
      const digits = year + String(100 * (index + 1) + date).padStart(4, "0");
      const captures = byDay.get(digits);
      const style = date === 1 ? { gridColumn: String(first.getUTCDay() || 7) } : undefined;
      if (!captures)
        return (
          <span style={style} aria-hidden="true">
            {date}
          </span>
        );
      const isChanged = captures.some(({ change }) => change === "changed");
      const label = `${day(digits)}: ${counted(captures.length, "capture")}${isChanged ? ", changed" : ""}`;
      return (
        <button
          style={style}
          class={isChanged ? "changed" : undefined}
          title={label}
          aria-label={label}
          onClick={() => onPick(day(digits))}
        >
          {date}
        </button>
      );
    };
    return (
      <div
        class={
          [...byDay.keys()].some((one) => one.startsWith(year + String(index + 1).padStart(2, "0")))
            ? undefined
            : "idle"
        }
      >
        <h3>{MONTH.format(first)}</h3>
        <div class="month">{Array.from({ length }, (_, i) => cell(i + 1))}</div>
      </div>
    );
  };
  return <div class="calendar">{Array.from({ length: 12 }, (_, index) => month(index))}</div>;
}
