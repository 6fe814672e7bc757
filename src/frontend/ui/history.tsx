// The view of all captures of one URL.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Answers, CaptureLink, HistoryItem } from "../../server/api/answers.js";
import { DAY_DIGITS, formatDay, formatPeriod } from "../dates.js";
import { callApi, useLoad, WhenLoaded } from "./api.js";
import { Calendar } from "./calendar.js";
import { Timeline } from "./charts.js";
import { ButtonLink, Card, EmptyState, Heading } from "./components.js";
import { formatCount } from "./format.js";
import { HistoryTable } from "./history-table.js";
import type { ViewLocation } from "./router.js";
import { historyUrl, replayUrl, viewUrl } from "./urls.js";

const MAX_LOADED_CAPTURES = 100_000;
/** The selected year, month or day is kept in the fragment, because the query belongs to the archived URL. */
const DATE_FRAGMENT = /^#(\d{4}(?:-\d\d){0,2})$/;

/** Loads a URL's captures, call after call. If it stops at the limit, the result still has a `next`. */
async function loadHistory(
  collection: string,
  url: string,
  signal: AbortSignal,
): Promise<Answers["history"]> {
  const result = await callApi(collection, "history", { url }, signal);
  while (result.next && result.captures.length < MAX_LOADED_CAPTURES) {
    const { captures, next } = await callApi(collection, "history", { url, after: result.next }, signal);
    result.captures.push(...captures);
    result.next = next;
  }
  return result;
}

function groupByDay(captures: HistoryItem[]): Map<string, HistoryItem[]> {
  const capturesByDay = new Map<string, HistoryItem[]>();
  for (const capture of captures) {
    const day = capture.timestamp.slice(0, DAY_DIGITS);
    if (!capturesByDay.has(day)) capturesByDay.set(day, []);
    capturesByDay.get(day)!.push(capture);
  }
  return capturesByDay;
}

function changeTimestamps(captures: HistoryItem[]): string[] {
  return captures.filter(({ change }) => change === "changed").map(({ timestamp }) => timestamp);
}

function HistoryCards({ collection, captures }: { collection: string; captures: HistoryItem[] }): VNode {
  const [selectedDate, setSelectedDate] = useState(DATE_FRAGMENT.exec(location.hash)?.[1] ?? "");
  const capturesByDay = groupByDay(captures);
  const years = [...new Set([...capturesByDay.keys()].map((day) => day.slice(0, 4)))];
  const calendarYear = selectedDate.slice(0, 4) || years.at(-1)!;

  function selectDate(date: string): void {
    const address = location.href.split("#", 1)[0];
    history.replaceState(null, "", date ? `${address}#${date}` : address);
    setSelectedDate(date);
  }

  function selectCalendarDay(day: string): void {
    selectDate(day);
    document.querySelector("table")!.scrollIntoView({ block: "center" });
  }

  return (
    <div class="cards">
      <Card title="Timeline" wide>
        <p class="legend">
          <span>Captured</span> <span class="changed">Content changed</span>
        </p>
        <Timeline
          days={[...capturesByDay].map(([day, dayCaptures]) => [day, dayCaptures.length])}
          changes={changeTimestamps(captures)}
          onSelect={selectDate}
        />
      </Card>
      <Card title={selectedDate ? `Captures in ${selectedDate}` : "Captures"} wide>
        {selectedDate && (
          <p class="legend">
            <button onClick={() => selectDate("")}>Show all dates</button>
          </p>
        )}
        <HistoryTable collection={collection} captures={captures} date={selectedDate} />
      </Card>
      <Card title={`Calendar of ${calendarYear}`} wide>
        {years.length > 1 && (
          <p class="actions">
            {years.map((year) => (
              <button aria-pressed={year === calendarYear} onClick={() => selectDate(year)}>
                {year}
              </button>
            ))}
          </p>
        )}
        <Calendar year={calendarYear} capturesByDay={capturesByDay} onSelect={selectCalendarDay} />
      </Card>
    </div>
  );
}

interface NoCapturesProps {
  readonly collection: string;
  readonly url: string;
  readonly similar: CaptureLink[];
}

function NoCaptures({ collection, url, similar }: NoCapturesProps): VNode {
  const searchUrl = viewUrl(collection, "search", { q: url.replace(/^https?:\/\//, ""), text: "1" });
  return (
    <EmptyState title="This URL is not archived">
      {similar.length > 0 && <p>These pages have similar URLs:</p>}
      <ul>
        {similar.map((capture) => (
          <li>
            <a href={historyUrl(collection, capture.url)}>{capture.url}</a>{" "}
            <span class="soft">{formatDay(capture.timestamp)}</span>
          </li>
        ))}
      </ul>
      <p>
        <a href={searchUrl}>Search the text of pages for it</a>
      </p>
    </EmptyState>
  );
}

/** Shows a URL's captures on a timeline, in a table and on a calendar. */
export function HistoryView({ collection, params: { url = "" } }: ViewLocation): VNode {
  const state = useLoad(url, (signal) => loadHistory(collection, url, signal));
  const { captures = [], next } = state.value ?? {};
  const latest = captures.at(-1);
  const prefixUrl = viewUrl(collection, "captures", { url: `${url.split("?", 1)[0]}*` });
  return (
    <>
      <Heading title={latest?.url ?? url} isUrl>
        {latest && (
          <>
            <p>
              {next && "The first "}
              {formatCount(captures.length, "capture")} ·{" "}
              {formatPeriod(captures[0]!.timestamp, latest.timestamp)} ·{" "}
              {formatCount(changeTimestamps(captures).length, "change")}
            </p>
            <p class="actions">
              <ButtonLink href={prefixUrl}>Everything under this URL</ButtonLink>
              <a class="button primary" href={replayUrl(collection, latest)}>
                Open the latest
              </a>
            </p>
          </>
        )}
      </Heading>
      <WhenLoaded state={state}>
        {({ similar }) =>
          latest ? (
            <HistoryCards collection={collection} captures={captures} />
          ) : (
            <NoCaptures collection={collection} url={url} similar={similar} />
          )
        }
      </WhenLoaded>
    </>
  );
}
